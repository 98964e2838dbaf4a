//! `kill(2)`.

use winddown_fakes::platform::Instance;
use winddown_fakes::signal::send_raw;
use winddown_harness::fake::Site;

use super::process::{AtExit, ProcessState, event_at};
use super::transitions::Transition;
use super::{Kernel, ProcessId, Table};
use crate::model::Disposition;
use crate::{Ending, Exit, Reach, Signal, rules};

/// Stands for the program's own process group, whose real id would let a signal hit the test runner.
/// It lies above every real pid, as Linux allows none over 2^22.
pub(crate) const OWN_GROUP: i32 = 5_000_000;

pub(crate) fn pid_of(id: ProcessId) -> i32 {
    OWN_GROUP + 1 + id as i32
}

/// Whether `pid`, or the group that a negative one names, can only be a fake.
pub(crate) fn is_fake(pid: i32) -> bool {
    pid.unsigned_abs() >= OWN_GROUP as u32
}

/// Whom the program signals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Child(i32),
    Group(i32),
    Program,
    /// Whatever started the program.
    Parent,
    /// Every process but the program.
    Everyone,
}

impl Target {
    pub(crate) const OWN_GROUP: Target = Target::Group(OWN_GROUP);

    pub(crate) fn of_fake(pid: i32) -> Target {
        if pid < 0 { Target::Group(pid.saturating_neg()) } else { Target::Child(pid) }
    }
}

/// An `errno`.
pub(super) type Errno = i32;

impl Kernel {
    pub(crate) fn kill(&self, target: Target, signal: Signal, site: Option<Site>) -> Result<(), Errno> {
        let world = self.lock().world.clone();
        if !signal.is_valid() {
            return Err(libc::EINVAL);
        }
        if !world.is_live() {
            return Ok(());
        }
        self.lock().kill(target, signal, site)?;
        // With the table unlocked, as this may end the program.
        if matches!(target, Target::Program | Target::OWN_GROUP) && signal != Signal::PROBE && !world.has_exited() {
            send_raw(&world, signal.0);
        }
        Ok(())
    }
}

impl Table {
    fn by_pid(&self, pid: i32) -> Option<ProcessId> {
        usize::try_from(pid.checked_sub(pid_of(0))?).ok().filter(|id| *id < self.processes.len())
    }

    pub(crate) fn group_of(&self, pid: i32) -> Result<i32, Errno> {
        let process =
            self.by_pid(pid).map(|id| &self.processes[id]).filter(|process| process.state != ProcessState::Reaped);
        process.map(|process| process.group).ok_or(libc::ESRCH)
    }

    pub(super) fn members(&self, group: i32) -> impl Iterator<Item = ProcessId> {
        self.groups
            .get(&group)
            .into_iter()
            .flatten()
            .copied()
            .filter(|id| self.processes[*id].state != ProcessState::Reaped)
    }

    /// The part of a call of `kill` that reaches children.
    fn kill(&mut self, target: Target, signal: Signal, site: Option<Site>) -> Result<(), Errno> {
        match target {
            Target::Child(pid) => return self.kill_process(self.by_pid(pid).ok_or(libc::ESRCH)?, signal, site),
            Target::Everyone => return self.kill_all(|table| (0..table.processes.len()).collect(), signal, site),
            Target::Group(OWN_GROUP) => {
                self.say_sent_to("its own process group", signal, site);
                if signal != Signal::PROBE && self.members(OWN_GROUP).next().is_some() {
                    self.world
                        .note("a child shares the program's process group, unless it is given `process_group(0)`");
                }
                // The program is in the group, so the call succeeds whatever becomes of the others.
                let _ = self.kill_group(OWN_GROUP, signal, site);
            }
            Target::Group(group) => return self.kill_group(group, signal, site),
            Target::Program => self.say_sent_to("itself", signal, site),
            Target::Parent => self.say_sent_to("its parent, which is outside the run", signal, site),
        }
        Ok(())
    }

    /// `kill_on_drop`, which has nobody to report to.
    pub(crate) fn kill_dropped(&mut self, id: ProcessId, site: Site) {
        self.race(id, race_name(Signal::KILL));
        let _ = self.send(id, Signal::KILL, Some(site));
    }

    fn say_sent_to(&self, whom: &str, signal: Signal, site: Option<Site>) {
        if signal != Signal::PROBE {
            event_at(&self.world.actor("program"), "signal", site).say(|| format!("sends {signal} to {whom}"));
        }
    }

    fn kill_process(&mut self, id: ProcessId, signal: Signal, site: Option<Site>) -> Result<(), Errno> {
        let process = &self.processes[id];
        // A real exit leaves no task the time to reap a child.
        let is_reaped = if self.world.has_exited() {
            process.at_exit == AtExit::Reaped
        } else {
            process.state == ProcessState::Reaped
        };
        if is_reaped && signal != Signal::PROBE {
            let message = format!("{signal} was sent to the pid of {process}, which had been reaped");
            self.say_sent(id, signal, site);
            self.processes[id].actor.fail(rules::SIGNAL_AFTER_REAP, message);
            return Err(libc::ESRCH);
        }
        self.kill_all(|_| vec![id], signal, site)
    }

    fn kill_group(&mut self, group: i32, signal: Signal, site: Option<Site>) -> Result<(), Errno> {
        let result = self.kill_all(|table| table.members(group).collect(), signal, site);
        if let (Some(id), true) = (self.by_pid(group), result == Err(libc::ESRCH) && signal != Signal::PROBE) {
            self.processes[id].say("no-group", || format!("has no process group for {signal} to reach"));
        }
        result
    }

    /// Succeeds if it reaches any of them.
    fn kill_all(
        &mut self,
        find: impl Fn(&Table) -> Vec<ProcessId>,
        signal: Signal,
        site: Option<Site>,
    ) -> Result<(), Errno> {
        for id in find(self) {
            self.race(id, race_name(signal));
        }
        // One of them may have forked or ended in its race.
        let mut targets = find(self);
        targets.retain(|id| self.processes[*id].state != ProcessState::Reaped);
        let is_any_paused = targets.iter().any(|id| self.processes[*id].is_paused);
        if is_any_paused && signal != Signal::PROBE && !self.is_real_call() {
            self.world.note("a leftover task went on to signal a child, but a real exit polls no task again");
            return Ok(());
        }
        let results = targets.into_iter().map(|id| self.send(id, signal, site));
        results.reduce(Result::or).unwrap_or(Err(libc::ESRCH))
    }

    fn send(&mut self, id: ProcessId, signal: Signal, site: Option<Site>) -> Result<(), Errno> {
        if self.processes[id].state == ProcessState::Reaped {
            return Err(libc::ESRCH);
        }
        if signal != Signal::PROBE {
            self.say_sent(id, signal, site);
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
        self.stop_began.get_or_insert(self.world.now());
        (0..self.processes.len()).for_each(|id| self.send_stop(id, signal));
    }

    pub(super) fn send_stop(&mut self, id: ProcessId, signal: Signal) {
        if !self.processes[id].is_running() {
            return;
        }
        self.processes[id].was_sent_stop = true;
        self.say_sent(id, signal, None);
        self.deliver(id, signal);
        let platform = Instance::of(&self.world).platform().or(self.platform);
        if platform.is_some_and(|platform| platform.sends_sigcont) && self.processes[id].suspended.is_some() {
            self.say_sent(id, Signal::CONT, None);
            self.deliver(id, Signal::CONT);
        }
    }

    pub(super) fn signal_children(&mut self, parent: ProcessId, signal: Signal) {
        for id in self.processes[parent].children.clone() {
            self.say_sent(id, signal, None);
            self.processes[id].was_sent_sigkill |= signal == Signal::KILL;
            self.deliver(id, signal);
        }
    }

    fn deliver(&mut self, id: ProcessId, signal: Signal) {
        let process = &mut self.processes[id];
        if !process.is_running() || process.model.behaviour().reach == Reach::Stuck {
            return;
        }
        let was_suspended = process.suspended.is_some();
        if signal == Signal::CONT {
            for due in process.suspended.take().unwrap_or_default() {
                self.schedule_soon(id, due);
            }
            // A write that was blocked may have room by now.
            self.schedule_soon(id, Transition::React);
        }
        let process = &mut self.processes[id];
        match process.model.disposition(signal) {
            Disposition::Ignore => {}
            Disposition::Suspend => drop(process.suspended.get_or_insert_default()),
            // A suspended process holds back every fatal signal but SIGKILL.
            Disposition::Terminate if signal == Signal::KILL || process.suspended.is_none() => {
                self.begin_exit(id, Exit::Signal(signal), Ending::Killed);
                self.schedule_soon(id, Transition::Die);
            }
            Disposition::Terminate | Disposition::Handle => {
                // A signal that is already pending is not queued again.
                if !process.signals.contains(&signal) {
                    process.signals.push(signal);
                }
                self.schedule_soon(id, Transition::React);
            }
        }
        let process = &self.processes[id];
        if process.is_running() && process.suspended.is_some() != was_suspended {
            self.notify_program(id);
        }
    }

    /// Acts on the pending signals. Linux takes them all, by number, before any handler runs, so a fatal one wins.
    /// Each handler gets as far as it can before the next one starts.
    pub(super) fn react(&mut self, id: ProcessId) {
        let process = &mut self.processes[id];
        let mut signals = std::mem::take(&mut process.signals);
        signals.sort_by_key(|signal| (process.model.disposition(*signal) != Disposition::Terminate, signal.0));
        let mut signals = signals.into_iter();
        while let Some(signal) = signals.next().filter(|_| self.processes[id].is_running()) {
            let process = &mut self.processes[id];
            match process.model.disposition(signal) {
                Disposition::Terminate => self.end(id, Exit::Signal(signal), Ending::Killed),
                Disposition::Handle => {
                    process.say("handle", || format!("handles {signal}"));
                    process.blocked_on = None;
                    process.model.signal(signal);
                    self.resume(id);
                }
                Disposition::Ignore | Disposition::Suspend => {}
            }
        }
    }

    fn say_sent(&self, id: ProcessId, signal: Signal, site: Option<Site>) {
        let process = &self.processes[id];
        let effect = || match (process.state, process.model.behaviour().reach, process.model.disposition(signal)) {
            (ProcessState::Reaped, ..) => "; it is reaped, and its pid is free",
            (_, Reach::Denied, _) => "; that is not permitted",
            (ProcessState::Zombie(_), ..) => "; it has exited, yet the call succeeds",
            (ProcessState::Dying(_), ..) => "; it is already dying",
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
            None => process.say_always(event, || format!("is sent {signal}{}", effect())),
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
