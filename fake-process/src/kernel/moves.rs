//! When a process gets to do something: between two polls, or inside one of its parent's calls.

use std::time::Duration;

use winddown_harness::Window;
use winddown_harness::fake::Scheduled;

use super::process::{Life, Process};
use super::{Kernel, ProcessId, Table};
use crate::model::Alarm;
use crate::{Ending, Exit};

/// What the real thing does in microseconds. It is at least 1 ms, so that time moves in a loop that respawns.
const SOON: Window = Window::millis(1, 10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Move {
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

impl Move {
    fn name(self) -> &'static str {
        match self {
            Move::Crash(_) => "crash",
            Move::Start => "start",
            Move::Wake(_) => "wake",
            Move::React => "react",
            Move::Read => "read",
            Move::Die => "die",
            Move::Collect => "collect",
        }
    }
}

pub(super) struct Pending {
    next: Move,
    /// From when it can happen inside a call.
    opens: Duration,
    /// By when it is bound to happen.
    closes: Duration,
    /// A held process has none.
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

/// One of a process's pending moves.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub(super) process: ProcessId,
    pub(super) index: usize,
    pub(super) due: Duration,
}

impl Table {
    pub(super) fn schedule(&mut self, id: ProcessId, next: Move, window: Window) {
        self.offer(id, next, window, window.earliest());
    }

    /// Does nothing if the move is already on its way.
    pub(super) fn schedule_soon(&mut self, id: ProcessId, next: Move) {
        if !self.is_pending(id, next) {
            self.offer(id, next, SOON, Duration::ZERO);
        }
    }

    fn is_pending(&self, id: ProcessId, next: Move) -> bool {
        let process = &self.processes[id];
        process.moves.iter().any(|pending| pending.next == next)
            || process.suspended.as_ref().is_some_and(|due| due.contains(&next))
    }

    fn offer(&mut self, id: ProcessId, next: Move, window: Window, opens_after: Duration) {
        let (now, process, world) = (self.time_of(id), &mut self.processes[id], self.world.clone());
        let closes = window.latest().map_or(Duration::MAX, |latest| now.saturating_add(latest));
        let pending = Pending { next, opens: now.saturating_add(opens_after), closes, step: None };
        if process.is_held {
            return process.moves.push(pending);
        }
        let mut step = process.actor.step(next.name(), window);
        if let Move::Wake(Alarm { number, repeats: false }) = next {
            // Numbered, so that a calm run waits for it.
            step = step.item(number);
        }
        let step = step.then(move |_| {
            let kernel = Kernel::of(&world);
            let mut table = kernel.lock();
            table.processes[id].moves.retain(|pending| pending.next != next);
            table.make(id, next);
        });
        process.moves.push(Pending { step: Some(step), ..pending });
    }

    /// The moves that could be made at this instant.
    fn open_moves(&self, id: ProcessId) -> impl Iterator<Item = (usize, Move)> + Clone {
        let (process, now) = (&self.processes[id], self.world.now());
        // The runtime cannot reap while one of its tasks is in a call.
        let is_open = move |pending: &Pending| pending.opens <= now && pending.next != Move::Collect;
        let moves = if process.suspended.is_some() || self.world.has_exited() { &[] } else { &process.moves[..] };
        moves.iter().enumerate().filter(move |(_, pending)| is_open(pending)).map(|(at, pending)| (at, pending.next))
    }

    /// A child runs alongside its parent, so the search may let it get in ahead of any call. `choice` names the call.
    pub(super) fn race(&mut self, id: ProcessId, choice: &'static str) {
        while !self.processes[id].moves.is_empty() {
            let mut open = self.open_moves(id);
            let taken = self.processes[id].actor.fault(choice, open.clone().count());
            let Some((index, _)) = taken.checked_sub(1).and_then(|option| open.nth(option)) else { return };
            drop(open);
            self.make_early(id, index);
        }
    }

    /// Makes a move that is bound to come, for a parent that waits for it without ever yielding. Says whether there was one.
    pub(super) fn hurry(&mut self, id: ProcessId) -> bool {
        let certain = self.open_moves(id).find(|(_, next)| !matches!(next, Move::Crash(_) | Move::Wake(_)));
        if let Some((index, _)) = certain {
            self.make_early(id, index);
        }
        certain.is_some()
    }

    /// Of all the moves that are bound to come, the one that can wait least.
    pub(super) fn next_certain_move(&self) -> Option<Due> {
        let moves = self.processes.iter().enumerate().flat_map(|(process, Process { moves, .. })| {
            let certain = moves.iter().enumerate().filter(|(_, pending)| !matches!(pending.next, Move::Crash(_)));
            certain.map(move |(index, pending)| Due { process, index, due: pending.closes })
        });
        moves.min_by_key(|next| next.due)
    }

    pub(super) fn make_early(&mut self, id: ProcessId, index: usize) {
        let process = &mut self.processes[id];
        let mut pending = process.moves.remove(index);
        pending.cancel();
        if !process.is_held {
            process.actor.event(pending.next.name()).record();
        }
        self.make(id, pending.next);
    }

    fn crash(&mut self, id: ProcessId, exit: Exit) {
        // A pending signal is handled before any more of the process's code runs, a call of `exit` included.
        self.react(id);
        if self.processes[id].is_running() {
            self.end(id, exit, Ending::OnItsOwn);
        }
    }

    fn make(&mut self, id: ProcessId, next: Move) {
        let process = &mut self.processes[id];
        if let Some(due) = &mut process.suspended {
            return due.push(next);
        }
        match next {
            Move::Crash(exit) => self.crash(id, exit),
            Move::Start => process.life = Life::Running,
            Move::Wake(alarm) => process.model.wake(alarm),
            Move::React => self.react(id),
            Move::Read => self.read_input(id),
            Move::Die => self.bury(id),
            Move::Collect => process.life = Life::Reaped,
        }
        self.resume(id);
    }
}
