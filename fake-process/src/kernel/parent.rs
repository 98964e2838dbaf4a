//! What the program does with a child that it has spawned, apart from signalling it.

use std::io;
use std::task::{Poll, Waker};
use std::time::Duration;

use winddown_harness::fake::{Actor, Site};

use super::acting::quoted;
use super::pipe::PipeEnd;
use super::process::{ProcessState, Reaper, event_at};
use super::signals::Errno;
use super::{PipeId, ProcessId, Table};
use crate::{Exit, Signal};

/// After this many checks at one instant, the caller is taken to be in a loop that never yields.
const BUSY_WAIT_CHECKS: u32 = 3;

impl Table {
    pub(crate) fn actor_of(&self, id: ProcessId) -> Actor {
        self.processes[id].actor.clone()
    }

    /// Says whether the child has ended, and if not, has `waker` woken when it does.
    pub(crate) fn watch_exit(&mut self, id: ProcessId, waker: &Waker) -> bool {
        self.end_loans();
        let process = &mut self.processes[id];
        let has_ended = matches!(process.state, ProcessState::Zombie(_) | ProcessState::Reaped);
        process.waiter = (!has_ended).then(|| waker.clone());
        has_ended
    }

    /// `try_wait`. It fails for a child that `waitpid` has reaped.
    pub(crate) fn check(&mut self, id: ProcessId, site: Option<Site>) -> Result<Option<Exit>, Errno> {
        self.end_loans();
        let (process, now) = (&mut self.processes[id], self.world.now());
        if process.state == ProcessState::Reaped && process.reaper == Reaper::Handle {
            return Err(libc::ECHILD);
        }
        process.checks = if process.checked_at == now { process.checks.saturating_add(1) } else { 1 };
        process.checked_at = now;
        let is_busy_waiting = process.checks > BUSY_WAIT_CHECKS;
        if !is_busy_waiting {
            self.race(id, "before-check");
        } else if self.is_real_call() {
            self.advance(id);
        } else {
            // Nothing would ever end this loop, and what the caller is told counts for nothing.
            return Ok(self.reap(id, site).or(Some(Exit::Signal(Signal::KILL))));
        }
        let exit = self.reap(id, site);
        if exit.is_none() && !is_busy_waiting {
            let process = &self.processes[id];
            event_at(&process.actor, "check", site).say(|| format!("finds {process} still running"));
        }
        Ok(exit)
    }

    /// Moves a child on, for a parent that waits without letting time pass. Says whether it could.
    pub(super) fn advance(&mut self, id: ProcessId) -> bool {
        if self.world.has_exited() { self.advance_paused(Duration::MAX) } else { self.apply_certain(id) }
    }

    pub(crate) fn reap(&mut self, id: ProcessId, site: Option<Site>) -> Option<Exit> {
        let process = &mut self.processes[id];
        let ProcessState::Zombie(exit) = process.state else { return None };
        process.state = ProcessState::Reaped;
        event_at(&process.actor, "reap", site).say(|| format!("reaps {process}: {exit}"));
        let is_owed = self.programs[process.origin.program].must_be_reaped;
        self.root_record(id).reaped = !self.world.has_exited() || (is_owed && self.is_real_call());
        Some(exit)
    }

    /// The `Child` is dropped, so the runtime will reap it.
    pub(crate) fn detach(&mut self, id: ProcessId) {
        let process = &mut self.processes[id];
        process.hand_over(Reaper::Runtime);
        if process.is_running() {
            process.say("drop", || "runs on, though its `Child` is dropped".into());
        }
    }

    /// Says whether a read would return at once, and if not, has `waker` woken when it would.
    pub(crate) fn watch_output(&mut self, pipe: PipeId, waker: &Waker) -> bool {
        self.end_loans();
        let pipe = &mut self.pipes[pipe];
        pipe.waiter = (!pipe.is_readable()).then(|| waker.clone());
        pipe.is_readable()
    }

    pub(crate) fn read(&mut self, pipe: PipeId, buffer: &mut tokio::io::ReadBuf<'_>) {
        buffer.put_slice(self.pipes[pipe].read(buffer.remaining()));
        self.resume_users(pipe);
    }

    pub(crate) fn write(
        &mut self,
        id: ProcessId,
        pipe: PipeId,
        bytes: &[u8],
        waker: &Waker,
    ) -> Poll<io::Result<usize>> {
        if bytes.is_empty() {
            return Poll::Ready(Ok(0));
        }
        if self.processes[id].is_paused {
            return Poll::Ready(Ok(bytes.len()));
        }
        self.end_loans();
        self.race(id, "before-write");
        let (process, pipe_id, pipe) = (&self.processes[id], pipe, &mut self.pipes[pipe]);
        if pipe.is_broken() {
            process.say("input-refused", || format!("is gone, so the write of {} fails", quoted(bytes)));
            return Poll::Ready(Err(io::Error::from_raw_os_error(libc::EPIPE)));
        }
        pipe.waiter = None;
        let count = pipe.write(bytes);
        if count == 0 {
            pipe.waiter = Some(waker.clone());
            return Poll::Pending;
        }
        process.say("input", || format!("is sent {} on stdin", quoted(&bytes[..count])));
        self.root_record(id).stdin.extend_from_slice(&bytes[..count]);
        self.resume_users(pipe_id);
        Poll::Ready(Ok(count))
    }

    /// Closes the program's end of one of the child's pipes.
    pub(crate) fn close(&mut self, id: ProcessId, pipe: PipeId) {
        let process = &self.processes[id];
        if self.pipes[pipe].close_parents_end() == Some(PipeEnd::Write) && process.model.reads_input() {
            process.say("input-closed", || "has its stdin closed".into());
        }
        self.resume_users(pipe);
    }

    /// The program is killed: its ends of the pipes close, and init adopts its children.
    pub(super) fn orphan_children(&mut self) {
        for process in self.processes.iter_mut().filter(|process| process.is_programs_child()) {
            process.hand_over(Reaper::Init);
            if process.is_running() {
                process.actor.count("orphaned");
            }
        }
        self.stop_began = None;
        self.close_parents_ends();
    }

    pub(super) fn close_parents_ends(&mut self) {
        self.loans.clear();
        for pipe in 0..self.pipes.len() {
            self.pipes[pipe].close_parents_end();
            self.resume_users(pipe);
        }
    }
}
