//! Signals.

use std::fmt;

use winddown_fakes::signal::Sig;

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
