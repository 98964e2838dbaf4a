//! When a process gets to do something: between two polls, or inside one of its parent's calls.

use std::time::Duration;

use winddown_harness::Window;
use winddown_harness::fake::Scheduled;

use super::process::{Process, ProcessState};
use super::{Kernel, ProcessId, Table};
use crate::model::Alarm;
use crate::{Ending, Exit};

/// What the real thing does in microseconds. It is at least 1 ms, so that time moves in a loop that respawns.
const SOON: Window = Window::millis(1, 10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transition {
    /// It ends on its own, as its behaviour allows at any moment.
    Crash(Exit),
    Start,
    Wake(Alarm),
    /// It acts on the signals that it has been sent.
    React,
    Read,
    Die,
    /// The runtime reaps it.
    Collect,
}

impl Transition {
    fn name(self) -> &'static str {
        match self {
            Transition::Crash(_) => "crash",
            Transition::Start => "start",
            Transition::Wake(_) => "wake",
            Transition::React => "react",
            Transition::Read => "read",
            Transition::Die => "die",
            Transition::Collect => "collect",
        }
    }
}

pub(super) struct Pending {
    next: Transition,
    /// From when it can happen inside a call.
    opens: Duration,
    /// By when it is bound to happen.
    closes: Duration,
    /// A paused process has none.
    step: Option<Scheduled>,
}

impl Pending {
    /// Takes it out of the run's hands.
    pub(super) fn cancel(&mut self) {
        if let Some(step) = self.step.take() {
            step.cancel();
        }
    }
}

/// One of a process's pending transitions.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub(super) process: ProcessId,
    pub(super) index: usize,
    pub(super) due: Duration,
}

impl Table {
    pub(super) fn schedule(&mut self, id: ProcessId, next: Transition, window: Window) {
        self.enqueue(id, next, window, window.earliest());
    }

    /// Does nothing if the transition is already on its way.
    pub(super) fn schedule_soon(&mut self, id: ProcessId, next: Transition) {
        if !self.is_pending(id, next) {
            self.enqueue(id, next, SOON, Duration::ZERO);
        }
    }

    fn is_pending(&self, id: ProcessId, next: Transition) -> bool {
        let process = &self.processes[id];
        process.transitions.iter().any(|pending| pending.next == next)
            || process.suspended.as_ref().is_some_and(|due| due.contains(&next))
    }

    fn enqueue(&mut self, id: ProcessId, next: Transition, window: Window, opens_after: Duration) {
        let (now, process, world) = (self.time_of(id), &mut self.processes[id], self.world.clone());
        let closes = window.latest().map_or(Duration::MAX, |latest| now.saturating_add(latest));
        let pending = Pending { next, opens: now.saturating_add(opens_after), closes, step: None };
        if process.is_paused {
            return process.transitions.push(pending);
        }
        let mut step = process.actor.step(next.name(), window);
        if let Transition::Wake(Alarm { number, repeats: false }) = next {
            // Numbered, so that a baseline run waits for it.
            step = step.item(number);
        }
        let step = step.then(move |_| {
            let kernel = Kernel::of(&world);
            let mut table = kernel.lock();
            table.processes[id].transitions.retain(|pending| pending.next != next);
            table.apply(id, next);
        });
        process.transitions.push(Pending { step: Some(step), ..pending });
    }

    /// The transitions that could be made at this instant.
    fn open_transitions(&self, id: ProcessId) -> impl Iterator<Item = (usize, Transition)> + Clone {
        let (process, now) = (&self.processes[id], self.world.now());
        // The runtime cannot reap while one of its tasks is in a call.
        let is_open = move |pending: &Pending| pending.opens <= now && pending.next != Transition::Collect;
        let transitions =
            if process.suspended.is_some() || self.world.has_exited() { &[] } else { &process.transitions[..] };
        transitions
            .iter()
            .enumerate()
            .filter(move |(_, pending)| is_open(pending))
            .map(|(at, pending)| (at, pending.next))
    }

    /// A child runs alongside its parent, so the search may let it get in ahead of any call. `choice` names the call.
    pub(super) fn race(&mut self, id: ProcessId, choice: &'static str) {
        while !self.processes[id].transitions.is_empty() {
            let mut open = self.open_transitions(id);
            let taken = self.processes[id].actor.fault(choice, open.clone().count());
            let Some((index, _)) = taken.checked_sub(1).and_then(|option| open.nth(option)) else { return };
            drop(open);
            self.apply_early(id, index);
        }
    }

    /// Makes a transition that is bound to come, for a parent that waits for it without ever yielding. Says whether there was one.
    pub(super) fn apply_certain(&mut self, id: ProcessId) -> bool {
        let certain =
            self.open_transitions(id).find(|(_, next)| !matches!(next, Transition::Crash(_) | Transition::Wake(_)));
        if let Some((index, _)) = certain {
            self.apply_early(id, index);
        }
        certain.is_some()
    }

    /// Of all the transitions that are bound to come, the one that can wait least.
    pub(super) fn next_certain(&self) -> Option<Due> {
        let transitions = self.processes.iter().enumerate().flat_map(|(process, Process { transitions, .. })| {
            let certain =
                transitions.iter().enumerate().filter(|(_, pending)| !matches!(pending.next, Transition::Crash(_)));
            certain.map(move |(index, pending)| Due { process, index, due: pending.closes })
        });
        transitions.min_by_key(|next| next.due)
    }

    pub(super) fn apply_early(&mut self, id: ProcessId, index: usize) {
        let process = &mut self.processes[id];
        let mut pending = process.transitions.remove(index);
        pending.cancel();
        if !process.is_paused {
            process.actor.event(pending.next.name()).record();
        }
        self.apply(id, pending.next);
    }

    fn crash(&mut self, id: ProcessId, exit: Exit) {
        // A pending signal is handled before any more of the process's code runs, a call of `exit` included.
        self.react(id);
        if self.processes[id].is_running() {
            self.end(id, exit, Ending::OnItsOwn);
        }
    }

    fn apply(&mut self, id: ProcessId, next: Transition) {
        let process = &mut self.processes[id];
        if let Some(due) = &mut process.suspended {
            return due.push(next);
        }
        match next {
            Transition::Crash(exit) => self.crash(id, exit),
            Transition::Start => process.state = ProcessState::Running,
            Transition::Wake(alarm) => process.model.wake(alarm),
            Transition::React => self.react(id),
            Transition::Read => self.read_input(id),
            Transition::Die => self.finish_exit(id),
            Transition::Collect => process.state = ProcessState::Reaped,
        }
        self.resume(id);
    }
}
