//! The steps that a behaviour is written in.

use std::sync::Arc;

use winddown_harness::Window;

use super::{Exit, Signal};

/// One thing that a process does. A process that runs out of actions waits for a signal or for input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Writes the behaviour's ready line.
    Ready,
    /// Writes the behaviour's trailer: the evidence of a complete output.
    Trailer,
    /// Writes these bytes, and blocks for as long as the pipe is full.
    Print(Stream, Arc<[u8]>),
    /// Takes a time within the window, which the search picks.
    Sleep(Window),
    /// Sleeps, does the actions, and starts over, for ever.
    Every(Window, Arc<[Action]>),
    /// From here on, breaks off to do these actions at the trigger, and then carries on.
    ///
    /// A signal breaks into anything, its own handler too. Input waits until no handler is running.
    On(Trigger, Arc<[Action]>),
    /// From here on, ignores the signal. Ahead of every other action it holds from the spawn, as if inherited.
    Ignore(Signal),
    /// Starts a child of its own, which shares its pipes and its process group, and does these actions.
    Fork(Arc<[Action]>),
    /// Sends the signal to its own children.
    SignalChildren(Signal),
    /// Waits until its own children have ended.
    WaitForChildren,
    /// Exits with this code. In a handler that is a stop on request, and elsewhere an end of its own.
    Exit(u8),
    /// Ends on its own, even in a handler.
    Crash(Exit),
    /// Exits with this code and its work unfinished, which counts as being killed.
    GiveUp(u8),
}

impl Action {
    /// Writes to stdout.
    pub fn stdout(bytes: impl AsRef<[u8]>) -> Action {
        Action::Print(Stream::Stdout, bytes.as_ref().into())
    }

    /// Writes to stderr.
    pub fn stderr(bytes: impl AsRef<[u8]>) -> Action {
        Action::Print(Stream::Stderr, bytes.as_ref().into())
    }

    /// [`Action::Sleep`], for a duration or a range of them.
    #[track_caller]
    pub fn sleep(window: impl Into<Window>) -> Action {
        Action::Sleep(window.into())
    }

    /// [`Action::Every`].
    #[track_caller]
    pub fn every(window: impl Into<Window>, actions: impl IntoIterator<Item = Action>) -> Action {
        Action::Every(window.into(), actions.into_iter().collect())
    }

    /// [`Action::On`], for a [`Signal`], a piece of input such as `"q"`, or any [`Trigger`].
    ///
    /// # Panics
    /// For SIGKILL, SIGSTOP and empty input, which no process can handle.
    #[track_caller]
    pub fn on(trigger: impl Into<Trigger>, actions: impl IntoIterator<Item = Action>) -> Action {
        let trigger = trigger.into();
        match &trigger {
            Trigger::Signal(signal @ (Signal::KILL | Signal::STOP)) => panic!("winddown: {signal} cannot be handled"),
            Trigger::Input(text) if text.is_empty() => panic!("winddown: empty input cannot be handled"),
            _ => Action::On(trigger, actions.into_iter().collect()),
        }
    }

    /// [`Action::Fork`].
    pub fn fork(actions: impl IntoIterator<Item = Action>) -> Action {
        Action::Fork(actions.into_iter().collect())
    }
}

/// What starts a handler. A process with no handler for input never reads its stdin.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// This signal arrives.
    Signal(Signal),
    /// These bytes turn up on stdin.
    Input(Arc<[u8]>),
    /// Stdin ends.
    EndOfInput,
}

impl From<Signal> for Trigger {
    fn from(signal: Signal) -> Trigger {
        Trigger::Signal(signal)
    }
}

impl From<&str> for Trigger {
    fn from(text: &str) -> Trigger {
        Trigger::Input(text.as_bytes().into())
    }
}

/// One of a process's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Stream::Stdout => "stdout",
            Stream::Stderr => "stderr",
        }
    }
}
