//! One entry of the process table.

use std::fmt;
use std::sync::Arc;
use std::task::Waker;
use std::time::Duration;

use winddown_fakes::signal::send_raw;
use winddown_harness::fake::{Actor, NewEvent, Site};

use super::moves::{Move, Pending};
use super::pipe::End;
use super::{PipeId, ProcessId, ProgramId, Table};
use crate::model::Model;
use crate::{Ending, Exit, Signal, Spawn, Stream};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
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
    pub(super) fn pipes(self) -> impl Iterator<Item = (PipeId, End)> {
        let input = if let Input::Pipe(pipe) = self.input { Some((pipe, End::Read)) } else { None };
        self.outputs.into_iter().flatten().map(|pipe| (pipe, End::Write)).chain(input)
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
    pub(super) life: Life,
    pub(super) reaper: Reaper,
    /// `None` is the program's own group.
    pub(super) group: Option<i32>,
    pub(super) children: Vec<ProcessId>,
    pub(super) kill_on_drop: bool,
    pub(super) streams: Streams,
    pub(super) input_ended: bool,
    pub(super) moves: Vec<Pending>,
    /// Signals that have been sent, and that it has not acted on.
    pub(super) signals: Vec<Signal>,
    /// While it is suspended: the moves that have come due.
    pub(super) suspended: Option<Vec<Move>>,
    pub(super) blocked_on: Option<Stream>,
    pub(super) was_sent_sigkill: bool,
    /// Whether the platform's stop signal has gone to it.
    pub(super) was_sent_stop: bool,
    pub(super) at_exit: AtExit,
    /// It takes no more part in the run. See [`super::exit`].
    pub(super) is_held: bool,
    /// The instant of the program's last check on it, and how many there have been at that instant.
    pub(super) checked_at: Duration,
    pub(super) checks: u32,
    pub(super) last_error: Option<Arc<[u8]>>,
    pub(super) waiter: Option<Waker>,
}

impl Process {
    pub(super) fn new(actor: Actor, origin: Origin, model: Model, group: Option<i32>, streams: Streams) -> Process {
        Process {
            actor,
            origin,
            model,
            life: Life::Starting,
            reaper: Reaper::Handle,
            group,
            children: Vec::new(),
            kill_on_drop: false,
            streams,
            input_ended: false,
            moves: Vec::new(),
            signals: Vec::new(),
            suspended: None,
            blocked_on: None,
            was_sent_sigkill: false,
            was_sent_stop: false,
            at_exit: AtExit::Unseen,
            is_held: false,
            checked_at: Duration::ZERO,
            checks: 0,
            last_error: None,
            waiter: None,
        }
    }

    /// Whether its exit status is still open.
    pub(super) fn is_running(&self) -> bool {
        matches!(self.life, Life::Starting | Life::Running)
    }

    /// An act of the program's on it, at a line of the program's if that is known.
    pub(super) fn event_at(&self, event: &'static str, site: Option<Site>) -> NewEvent<'_> {
        site.into_iter().fold(self.actor.event(event), NewEvent::at)
    }

    /// Records an act of its own.
    pub(super) fn tell(&self, event: &'static str, text: impl FnOnce() -> String) {
        if !self.is_held {
            self.tell_of(event, text);
        }
    }

    /// Every process of a program shares a lane, so all but the first say who they are.
    pub(super) fn tell_of(&self, event: &'static str, text: impl FnOnce() -> String) {
        self.actor.event(event).say(|| match self.origin {
            Origin { spawn: 0, is_descendant: false, .. } => text(),
            Origin { spawn: 0, .. } => format!("(its child) {}", text()),
            Origin { spawn, is_descendant: false, .. } => format!("(#{}) {}", spawn + 1, text()),
            Origin { spawn, .. } => format!("(child of #{}) {}", spawn + 1, text()),
        });
    }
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
    pub(super) fn family(&mut self, id: ProcessId) -> &mut Spawn {
        let Origin { program, spawn, .. } = self.processes[id].origin;
        &mut self.programs[program].spawns[spawn]
    }

    /// Its own record. A descendant has none.
    pub(super) fn record(&mut self, id: ProcessId) -> Option<&mut Spawn> {
        (!self.processes[id].origin.is_descendant).then(|| self.family(id))
    }

    /// Settles its exit status. From here on it does nothing.
    pub(super) fn doom(&mut self, id: ProcessId, exit: Exit, ending: Ending) {
        let (now, process) = (self.time_of(id), &mut self.processes[id]);
        process.moves.drain(..).for_each(|mut pending| pending.cancel());
        (process.life, process.suspended, process.blocked_on) = (Life::Dying(exit), None, None);
        match self.record(id) {
            Some(record) => (record.ending, record.exit, record.ended_at) = (ending, Some(exit), Some(now)),
            None => self.family(id).wraps_a_stop |= ending == Ending::Stopped,
        }
    }

    /// Closes a doomed process's pipes, and lets its parent see the end.
    pub(super) fn bury(&mut self, id: ProcessId) {
        let process = &mut self.processes[id];
        let Life::Dying(exit) = process.life else { return };
        process.tell("exit", || match exit {
            Exit::Code(code) => format!("exits with code {code}"),
            Exit::Signal(signal) => format!("dies of {signal}"),
        });
        for (pipe, end) in process.streams.pipes() {
            let pipe = &mut self.pipes[pipe];
            pipe.close(end);
            pipe.users.retain(|user| *user != id);
            self.stirred.extend(&pipe.users);
        }
        if let Some(waiter) = process.waiter.take() {
            waiter.wake();
        }
        process.life = Life::Zombie(exit);
        match process.reaper {
            Reaper::Handle => {}
            Reaper::Runtime => self.schedule_soon(id, Move::Collect),
            Reaper::Init => process.life = Life::Reaped,
            Reaper::Process(parent) => {
                process.life = Life::Reaped;
                self.processes[parent].model.child_ended();
                self.processes[parent].children.retain(|child| *child != id);
                self.stirred.push(parent);
            }
        }
        self.notify_program(id);
    }

    /// Sends SIGCHLD for a child of the program's that has ended, been suspended or resumed.
    pub(super) fn notify_program(&self, id: ProcessId) {
        let process = &self.processes[id];
        if matches!(process.reaper, Reaper::Handle | Reaper::Runtime) && !process.is_held {
            send_raw(&self.world, libc::SIGCHLD);
        }
    }

    pub(super) fn time_of(&self, id: ProcessId) -> Duration {
        if self.processes[id].is_held { self.aftermath.now } else { self.world.now() }
    }

    pub(super) fn end(&mut self, id: ProcessId, exit: Exit, ending: Ending) {
        self.doom(id, exit, ending);
        self.bury(id);
    }
}
