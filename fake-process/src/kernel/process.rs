//! One entry of the process table.

use std::fmt;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use winddown_fakes::signal::send_raw;
use winddown_harness::fake::{Actor, NewEvent, Site};

use super::pipe::PipeEnd;
use super::transitions::{Pending, Transition};
use super::{PipeId, ProcessId, ProgramId, Table};
use crate::model::Model;
use crate::{Ending, Exit, Signal, Spawn, Stream};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ProcessState {
    /// It has a pid, and has run none of its code.
    Starting,
    Running,
    /// A fatal signal has settled its status, which the parent cannot see yet.
    Dying(Exit),
    Zombie(Exit),
    Reaped,
}

/// How the program's exit found a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AtExit {
    /// The exit is yet to come, or came before the spawn.
    Unseen,
    Present,
    Reaped,
}

/// Who will reap a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reaper {
    /// The program, through its `Child`.
    Handle,
    /// The runtime, as the `Child` was dropped.
    Runtime,
    /// Its own parent, which is a fake too.
    Process(ProcessId),
    /// Init, as the program was killed.
    Init,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Input {
    Pipe(PipeId),
    /// It will read the end at once.
    Empty,
    /// It is inherited, and nobody types.
    Silent,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Streams {
    pub(super) input: Input,
    /// By [`Stream`]. Output that goes to no pipe is discarded.
    pub(super) outputs: [Option<PipeId>; 2],
}

impl Streams {
    pub(super) fn pipes(self) -> impl Iterator<Item = (PipeId, PipeEnd)> {
        let input = if let Input::Pipe(pipe) = self.input { Some((pipe, PipeEnd::Read)) } else { None };
        self.outputs.into_iter().flatten().map(|pipe| (pipe, PipeEnd::Write)).chain(input)
    }
}

/// Which spawn a process is, or descends from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) program: ProgramId,
    pub(super) spawn: usize,
    pub(super) is_descendant: bool,
}

pub(super) struct Process {
    pub(super) actor: Actor,
    pub(super) origin: Origin,
    pub(super) model: Model,
    pub(super) state: ProcessState,
    pub(super) reaper: Reaper,
    pub(super) group: i32,
    pub(super) children: Vec<ProcessId>,
    pub(super) kill_on_drop: bool,
    pub(super) streams: Streams,
    pub(super) input_ended: bool,
    pub(super) transitions: Vec<Pending>,
    /// Signals that have been sent, and that it has not acted on.
    pub(super) signals: Vec<Signal>,
    /// While it is suspended: the transitions that have come due.
    pub(super) suspended: Option<Vec<Transition>>,
    pub(super) blocked_on: Option<Stream>,
    pub(super) was_sent_sigkill: bool,
    /// Whether the platform's stop signal has gone to it.
    pub(super) was_sent_stop: bool,
    pub(super) at_exit: AtExit,
    /// It takes no more part in the run. See [`super::exit`].
    pub(super) is_paused: bool,
    /// The instant of the program's last check on it, and how many there have been at that instant.
    pub(super) checked_at: Duration,
    pub(super) checks: u32,
    pub(super) last_error: Option<Arc<[u8]>>,
    pub(super) waiter: Option<Waker>,
}

impl Process {
    pub(super) fn new(actor: Actor, origin: Origin, model: Model, group: i32, streams: Streams) -> Process {
        Process {
            actor,
            origin,
            model,
            state: ProcessState::Starting,
            reaper: Reaper::Handle,
            group,
            children: Vec::new(),
            kill_on_drop: false,
            streams,
            input_ended: false,
            transitions: Vec::new(),
            signals: Vec::new(),
            suspended: None,
            blocked_on: None,
            was_sent_sigkill: false,
            was_sent_stop: false,
            at_exit: AtExit::Unseen,
            is_paused: false,
            checked_at: Duration::ZERO,
            checks: 0,
            last_error: None,
            waiter: None,
        }
    }

    /// Whether its exit status is still open.
    pub(super) fn is_running(&self) -> bool {
        matches!(self.state, ProcessState::Starting | ProcessState::Running)
    }

    pub(super) fn is_programs_child(&self) -> bool {
        matches!(self.reaper, Reaper::Handle | Reaper::Runtime)
    }

    /// Leaves it to a reaper that does not delay.
    pub(super) fn hand_over(&mut self, reaper: Reaper) {
        (self.reaper, self.waiter) = (reaper, None);
        if let ProcessState::Zombie(_) = self.state {
            self.state = ProcessState::Reaped;
        }
    }

    /// Records an act of its own.
    pub(super) fn say(&self, event: &'static str, text: impl FnOnce() -> String) {
        if !self.is_paused {
            self.say_always(event, text);
        }
    }

    /// Every process of a program shares a lane, so all but the first say who they are.
    pub(super) fn say_always(&self, event: &'static str, text: impl FnOnce() -> String) {
        self.actor.event(event).say(|| match self.origin {
            Origin { spawn: 0, is_descendant: false, .. } => text(),
            Origin { spawn: 0, .. } => format!("(its child) {}", text()),
            Origin { spawn, is_descendant: false, .. } => format!("(#{}) {}", spawn + 1, text()),
            Origin { spawn, .. } => format!("(child of #{}) {}", spawn + 1, text()),
        });
    }
}

/// An act of the program's, at a line of its source if that is known.
pub(super) fn event_at<'a>(actor: &'a Actor, event: &'static str, site: Option<Site>) -> NewEvent<'a> {
    site.into_iter().fold(actor.event(event), NewEvent::at)
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.origin.is_descendant {
            f.write_str("a child of ")?;
        }
        f.write_str(self.actor.name())?;
        if self.origin.spawn > 0 { write!(f, " #{}", self.origin.spawn + 1) } else { Ok(()) }
    }
}

impl Table {
    /// The record of the spawn that this process is or descends from.
    pub(super) fn root_record(&mut self, id: ProcessId) -> &mut Spawn {
        let Origin { program, spawn, .. } = self.processes[id].origin;
        &mut self.programs[program].spawns[spawn]
    }

    /// Its own record. A descendant has none.
    pub(super) fn record(&mut self, id: ProcessId) -> Option<&mut Spawn> {
        (!self.processes[id].origin.is_descendant).then(|| self.root_record(id))
    }

    /// Settles its exit status. From here on it does nothing.
    pub(super) fn begin_exit(&mut self, id: ProcessId, exit: Exit, ending: Ending) {
        let (now, process) = (self.time_of(id), &mut self.processes[id]);
        process.transitions.drain(..).for_each(|mut pending| pending.cancel());
        (process.state, process.suspended, process.blocked_on) = (ProcessState::Dying(exit), None, None);
        match self.record(id) {
            Some(record) => (record.ending, record.exit, record.ended_at) = (ending, Some(exit), Some(now)),
            None => self.root_record(id).wraps_a_stop |= ending == Ending::Stopped,
        }
    }

    /// Closes a dying process's pipes, and lets its parent see the end.
    pub(super) fn finish_exit(&mut self, id: ProcessId) {
        let process = &mut self.processes[id];
        let ProcessState::Dying(exit) = process.state else { return };
        process.say("exit", || match exit {
            Exit::Code(code) => format!("exits with code {code}"),
            Exit::Signal(signal) => format!("dies of {signal}"),
        });
        for (pipe, end) in process.streams.pipes() {
            let pipe = &mut self.pipes[pipe];
            pipe.close(end);
            pipe.users.retain(|user| *user != id);
            self.runnable.extend(&pipe.users);
        }
        if let Some(waiter) = process.waiter.take() {
            waiter.wake();
        }
        process.state = ProcessState::Zombie(exit);
        match process.reaper {
            Reaper::Handle => {}
            Reaper::Runtime => self.schedule_soon(id, Transition::Collect),
            Reaper::Init => process.state = ProcessState::Reaped,
            Reaper::Process(parent) => {
                process.state = ProcessState::Reaped;
                self.processes[parent].model.child_ended();
                self.processes[parent].children.retain(|child| *child != id);
                self.runnable.push(parent);
            }
        }
        self.notify_program(id);
    }

    /// Sends SIGCHLD for a child of the program's that has ended, been suspended or resumed.
    pub(super) fn notify_program(&self, id: ProcessId) {
        let process = &self.processes[id];
        if process.is_programs_child() && !process.is_paused {
            send_raw(&self.world, libc::SIGCHLD);
        }
    }

    pub(super) fn time_of(&self, id: ProcessId) -> Duration {
        if self.processes[id].is_paused { self.paused_clock.now } else { self.world.now() }
    }

    pub(super) fn end(&mut self, id: ProcessId, exit: Exit, ending: Ending) {
        self.begin_exit(id, exit, ending);
        self.finish_exit(id);
    }
}
