//! What really happened to each child.

use std::ffi::OsString;
use std::time::Duration;

use crate::{Behaviour, Ending, Exit, Signal};

/// One attempt to spawn a program, and what has come of it so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spawn {
    /// Its arguments, without the program's name.
    pub args: Vec<OsString>,
    /// What it acts out.
    pub behaviour: Behaviour,
    /// Its pid, unless the spawn failed.
    pub pid: Option<u32>,
    /// Why it ended. One that a fatal signal has been sent to counts as ended.
    pub ending: Ending,
    /// What its exit status says.
    pub exit: Option<Exit>,
    /// When it ended or failed to spawn, from the start of the run.
    pub ended_at: Option<Duration>,
    /// Whether the program has collected its exit status.
    pub reaped: bool,
    /// Whether it, or a child of its own, has written the whole trailer.
    pub wrote_trailer: bool,
    /// The signals that were sent to it or to its group, in order, whether or not they had an effect.
    pub signals: Vec<Signal>,
    /// What the program has written to its stdin.
    pub stdin: Vec<u8>,
    /// Whether a child of its own has stopped on request.
    pub(crate) wraps_a_stop: bool,
}

impl Spawn {
    pub(crate) fn new(args: Vec<OsString>, behaviour: Behaviour) -> Spawn {
        Spawn {
            args,
            behaviour,
            pid: None,
            ending: Ending::NeverStarted,
            exit: None,
            ended_at: None,
            reaped: false,
            wrote_trailer: false,
            signals: Vec::new(),
            stdin: Vec::new(),
            wraps_a_stop: false,
        }
    }
}
