//! The ways in which a process ends.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::Signal;

/// What a process's exit status says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited with this code.
    Code(u8),
    /// It died of this signal.
    Signal(Signal),
}

impl From<Exit> for ExitStatus {
    fn from(exit: Exit) -> ExitStatus {
        ExitStatus::from_raw(match exit {
            Exit::Code(code) => i32::from(code) << 8,
            Exit::Signal(signal) => signal.0,
        })
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exit::Code(code) => write!(f, "code {code}"),
            Exit::Signal(signal) => signal.fmt(f),
        }
    }
}

/// Why a child ended, which its exit status alone does not tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It was asked to stop, by a signal or on stdin, and its handler ran to the end.
    Stopped,
    /// It finished or crashed for a reason of its own, whatever the code.
    OnItsOwn,
    /// A signal ended it with no chance to finish: SIGKILL, one that it has no handler for, or one that cut its
    /// handler short.
    Killed,
    /// It has not ended.
    StillRunning,
    /// It was not spawned.
    NeverStarted,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Ending::Stopped => "stopped on request",
            Ending::OnItsOwn => "ended on its own",
            Ending::Killed => "was killed",
            Ending::StillRunning => "is still running",
            Ending::NeverStarted => "never started",
        })
    }
}
