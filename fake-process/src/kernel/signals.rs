//! `kill(2)`.

use winddown_harness::Rule;
use winddown_harness::fake::Site;

use super::moves::Move;
use super::process::Life;
use super::{ProcessId, Table};
use crate::model::Disposition;
use crate::{Ending, Exit, Reach, Signal, rules};

/// Stands for the program's own process group, whose real id would let a signal hit the test runner.
/// It lies above every real pid, as Linux allows none over 2^22.
const OWN_GROUP: i32 = 5_000_000;

pub(super) fn pid_of(id: ProcessId) -> i32 {
    OWN_GROUP + 1 + id as i32
}

/// Whether `pid`, or the group that a negative one names, can only be a fake.
pub(crate) fn is_fake(pid: i32) -> bool {
    pid.unsigned_abs() >= OWN_GROUP as u32
}

/// An `errno`.
type Refusal = i32;

impl Table {
    fn by_pid(&self, pid: i32) -> Option<ProcessId> {
        usize::try_from(pid.checked_sub(pid_of(0))?).ok().filter(|id| *id < self.processes.len())
    }

    #[cfg(all(target_os = "linux", not(miri)))]
    pub(crate) fn group_of(&self, pid: i32) -> Result<i32, Refusal> {
        let process = self.by_pid(pid).map(|id| &self.processes[id]).filter(|process| process.life != Life::Reaped);
        process.map(|process| process.group.unwrap_or(OWN_GROUP)).ok_or(libc::ESRCH)
    }

    pub(super) fn members(&self, group: i32) -> impl Iterator<Item = ProcessId> {
        self.groups.get(&group).into_iter().flatten().copied().filter(|id| self.processes[*id].life != Life::Reaped)
    }

    /// The program signals a process, or the group that a negative `pid` names.
    pub(crate) fn kill(&mut self, pid: i32, signal: Signal, site: Option<Site>) -> Result<(), Refusal> {
        if !signal.is_valid() {
            return Err(libc::EINVAL);
        }
        if !self.world.is_live() {
            return Ok(());
        }
        match pid {
            ..0 => self.kill_group(pid.saturating_neg(), signal, site),
            _ => self.by_pid(pid).ok_or(libc::ESRCH).and_then(|id| self.kill_process(id, signal, site)),
        }
    }

    fn kill_process(&mut self, id: ProcessId, signal: Signal, site: Option<Site>) -> Result<(), Refusal> {
        let process = &self.processes[id];
        if process.life == Life::Reaped && signal != Signal::PROBE {
            let message = format!("{signal} was sent to the pid of {process}, which had been reaped");
            self.tell_sent(id, signal, site);
            self.processes[id].actor.fail(rules::SIGNAL_AFTER_REAP, message);
            return Err(libc::ESRCH);
        }
        self.race(id, race_name(signal));
        self.send(id, signal, site)
    }

    fn kill_group(&mut self, group: i32, signal: Signal, site: Option<Site>) -> Result<(), Refusal> {
        if group == OWN_GROUP && signal != Signal::PROBE {
            let message = format!(
                "{signal} was sent to the group of a child that has none of its own, so it would hit the program \
                 too; spawn the child with `process_group(0)`"
            );
            self.any_program.fail(Rule::UNSUPPORTED, message);
        }
        for id in self.members(group).collect::<Vec<_>>() {
            self.race(id, race_name(signal));
        }
        let members: Vec<_> = self.members(group).collect();
        if let (Some(id), true) = (self.by_pid(group), members.is_empty() && signal != Signal::PROBE) {
            let process = &self.processes[id];
            process.tell("no-group", || format!("has no process group for {signal} to reach"));
        }
        // It succeeds if it reaches any of them.
        let results = members.into_iter().map(|id| self.send(id, signal, site));
        results.reduce(Result::or).unwrap_or(Err(libc::ESRCH))
    }

    fn send(&mut self, id: ProcessId, signal: Signal, site: Option<Site>) -> Result<(), Refusal> {
        if self.processes[id].life == Life::Reaped {
            return Err(libc::ESRCH);
        }
        if signal != Signal::PROBE {
            self.tell_sent(id, signal, site);
            self.record(id).into_iter().for_each(|record| record.signals.push(signal));
        }
        let process = &mut self.processes[id];
        if signal == Signal::KILL && process.is_running() && !std::mem::replace(&mut process.was_sent_sigkill, true) {
            process.actor.count("sent SIGKILL");
        }
        if process.model.behaviour().reach == Reach::Denied {
            return Err(libc::EPERM);
        }
        self.deliver(id, signal);
        Ok(())
    }

    /// A platform signals every process of the service.
    pub(super) fn broadcast(&mut self, signal: Signal) {
        for id in 0..self.processes.len() {
            if self.processes[id].is_running() {
                self.tell_sent(id, signal, None);
                self.deliver(id, signal);
            }
        }
    }

    pub(super) fn signal_children(&mut self, parent: ProcessId, signal: Signal) {
        for id in self.processes[parent].children.clone() {
            self.tell_sent(id, signal, None);
            self.processes[id].was_sent_sigkill |= signal == Signal::KILL;
            self.deliver(id, signal);
        }
    }

    fn deliver(&mut self, id: ProcessId, signal: Signal) {
        let process = &mut self.processes[id];
        if !process.is_running() || process.model.behaviour().reach == Reach::Stuck {
            return;
        }
        if signal == Signal::CONT {
            for due in process.suspended.take().unwrap_or_default() {
                self.schedule_soon(id, due);
            }
            // A write that was blocked may have room by now.
            self.schedule_soon(id, Move::React);
        }
        let process = &mut self.processes[id];
        match process.model.disposition(signal) {
            Disposition::Ignore => {}
            Disposition::Suspend => drop(process.suspended.get_or_insert_default()),
            // A suspended process holds back every fatal signal but SIGKILL.
            Disposition::Terminate if signal == Signal::KILL || process.suspended.is_none() => {
                self.doom(id, Exit::Signal(signal), Ending::Killed);
                self.schedule_soon(id, Move::Die);
            }
            Disposition::Terminate | Disposition::Handle => {
                // A signal that is already pending is not queued again.
                if !process.signals.contains(&signal) {
                    process.signals.push(signal);
                }
                self.schedule_soon(id, Move::React);
            }
        }
    }

    /// Acts on the pending signals, oldest first. Each handler gets as far as it can before the next one starts.
    pub(super) fn react(&mut self, id: ProcessId) {
        let mut signals = std::mem::take(&mut self.processes[id].signals).into_iter();
        while let Some(signal) = signals.next().filter(|_| self.processes[id].is_running()) {
            let process = &mut self.processes[id];
            match process.model.disposition(signal) {
                Disposition::Terminate => self.end(id, Exit::Signal(signal), Ending::Killed),
                Disposition::Handle => {
                    process.tell("handle", || format!("handles {signal}"));
                    process.blocked_on = None;
                    process.model.signal(signal);
                    self.resume(id);
                }
                Disposition::Ignore | Disposition::Suspend => {}
            }
        }
    }

    fn tell_sent(&self, id: ProcessId, signal: Signal, site: Option<Site>) {
        let process = &self.processes[id];
        let effect = || match (process.life, process.model.behaviour().reach, process.model.disposition(signal)) {
            (Life::Reaped, ..) => "; it is reaped, and its pid is free",
            (_, Reach::Denied, _) => "; that is not permitted",
            (Life::Zombie(_), ..) => "; it has exited, yet the call succeeds",
            (Life::Dying(_), ..) => "; it is already dying",
            (_, Reach::Stuck, _) => "; it is stuck in the kernel",
            (.., Disposition::Ignore) if signal != Signal::CONT => "; it ignores that",
            (.., Disposition::Terminate) if signal != Signal::KILL => "; it has no handler",
            _ => "",
        };
        let event = if signal == Signal::KILL { "kill" } else { "signal" };
        match site {
            Some(site) => {
                process.actor.event(event).at(site).say(|| format!("sends {signal} to {process}{}", effect()))
            }
            None => process.tell(event, || format!("is sent {signal}{}", effect())),
        }
    }
}

fn race_name(signal: Signal) -> &'static str {
    match signal {
        Signal::KILL => "before-kill",
        Signal::PROBE => "before-check",
        _ => "before-signal",
    }
}
