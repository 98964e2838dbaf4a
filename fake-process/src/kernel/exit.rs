//! The children after the program's exit.
//!
//! A real exit runs destructors and nothing else. So a child that is still to be judged is paused: it stands still while
//! leftover tasks run, and only a destructor's signal reaches it. What it would go on to do is played out apart from
//! the run, on a clock of its own.

use std::time::Duration;

use winddown_fakes::platform::Instance;

use super::destructor::in_destructor;
use super::process::{AtExit, ProcessState};
use super::{ProcessId, Table};

/// The time of the paused processes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PausedClock {
    pub(super) now: Duration,
    /// They are being moved on.
    pub(super) is_running: bool,
}

impl Table {
    pub(super) fn exit(&mut self) {
        self.paused_clock.now = self.world.now();
        self.note_platform();
        for id in 0..self.processes.len() {
            let process = &mut self.processes[id];
            process.at_exit = if process.state == ProcessState::Reaped { AtExit::Reaped } else { AtExit::Present };
            if self.is_left(&self.processes[id]) {
                self.pause(id);
            }
        }
    }

    pub(super) fn note_platform(&mut self) {
        self.platform = Instance::of(&self.world).platform().or(self.platform);
    }

    fn pause(&mut self, id: ProcessId) {
        let process = &mut self.processes[id];
        process.is_paused = true;
        process.transitions.iter_mut().for_each(|pending| pending.cancel());
    }

    /// Whether a real program would make the call that is under way.
    pub(super) fn is_real_call(&self) -> bool {
        if !self.world.is_live() {
            return false;
        }
        if !self.world.has_exited() || self.world.is_dropping_tasks() {
            return true;
        }
        // A leftover task that ends, or was aborted, runs the destructors that the exit would have run.
        in_destructor().unwrap_or_else(|| {
            self.world.caveat(
                "a task signalled or reaped a child after the exit, and that was taken for a destructor's doing, as \
                 this build's stacks do not show destructors",
            );
            true
        })
    }

    /// Pauses every process, and makes the next transition, each as late as it may come. Says whether one was due by `until`.
    pub(super) fn advance_paused(&mut self, until: Duration) -> bool {
        (0..self.processes.len()).for_each(|id| self.pause(id));
        self.paused_clock.is_running = true;
        self.runnable.extend(0..self.processes.len());
        self.run_until_idle();
        let next = self.next_certain().filter(|next| next.due <= until);
        if let Some(next) = next {
            self.paused_clock.now = self.paused_clock.now.max(next.due);
            self.apply_early(next.process, next.index);
        }
        self.paused_clock.is_running = false;
        next.is_some()
    }

    /// Lets a platform that stops every process of the service finish that, up to its SIGKILL.
    pub(super) fn await_platform(&mut self) {
        let Some(platform) = self.platform.filter(|platform| platform.signals_children) else { return };
        let is_any_left = |table: &Table| table.processes.iter().any(|process| table.is_left(process));
        if !is_any_left(self) {
            return;
        }
        (0..self.processes.len()).for_each(|id| self.pause(id));
        let deadline = self.stop_began.unwrap_or(self.paused_clock.now).saturating_add(platform.kill_after());
        self.close_parents_ends();
        for id in 0..self.processes.len() {
            if !self.processes[id].was_sent_stop {
                self.send_stop(id, platform.stop_signal.into());
            }
        }
        while is_any_left(self) && self.advance_paused(deadline) {}
    }
}
