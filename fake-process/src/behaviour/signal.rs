//! Signals, and the ways in which a process ends.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use winddown_harness::signal::Sig;

/// Any Unix signal, by its number. A [`Sig`], which is one of the few that can stop a service, converts into it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signal(pub i32);

macro_rules! named_signals {
    ($($name:ident = $number:ident),*) => {
        impl Signal {
            $(#[doc = concat!("`", stringify!($number), "`.")] pub const $name: Signal = Signal(libc::$number);)*
        }

        impl fmt::Display for Signal {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Signal::$name => f.write_str(stringify!($number)),)*
                    Signal(number) => write!(f, "signal {number}"),
                }
            }
        }
    };
}

named_signals! {
    HUP = SIGHUP, INT = SIGINT, QUIT = SIGQUIT, ABRT = SIGABRT, KILL = SIGKILL, USR1 = SIGUSR1, SEGV = SIGSEGV,
    USR2 = SIGUSR2, PIPE = SIGPIPE, TERM = SIGTERM, CONT = SIGCONT, STOP = SIGSTOP
}

impl Signal {
    /// Only asks whether the process exists.
    pub(crate) const PROBE: Signal = Signal(0);

    pub(crate) fn is_valid(self) -> bool {
        (0..=64).contains(&self.0)
    }
}

impl From<i32> for Signal {
    fn from(number: i32) -> Signal {
        Signal(number)
    }
}

impl From<Sig> for Signal {
    fn from(signal: Sig) -> Signal {
        Signal(signal.number())
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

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
