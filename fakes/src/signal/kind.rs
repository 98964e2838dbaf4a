//! Any signal that a program can listen for or be sent.

use std::fmt;

use super::Sig;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Named(Sig),
    #[cfg(unix)]
    Other(i32),
}

/// What a signal does to a process that has no handler for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DefaultAction {
    Ignore,
    Terminate,
    #[cfg(unix)]
    Suspend,
}

impl Kind {
    #[cfg(unix)]
    pub(super) fn of(number: i32) -> Kind {
        Sig::ALL.into_iter().find(|signal| signal.number() == number).map_or(Kind::Other(number), Kind::Named)
    }

    pub(super) fn default_action(self) -> DefaultAction {
        match self {
            Kind::Named(Sig::Winch) => DefaultAction::Ignore,
            // Rust's start-up code has SIGPIPE ignored.
            #[cfg(unix)]
            Kind::Other(libc::SIGCHLD | libc::SIGCONT | libc::SIGURG | libc::SIGPIPE) => DefaultAction::Ignore,
            #[cfg(unix)]
            Kind::Other(libc::SIGSTOP | libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU) => DefaultAction::Suspend,
            _ => DefaultAction::Terminate,
        }
    }

    /// The name of the event of its arrival.
    pub(super) fn event(self) -> &'static str {
        self.name().unwrap_or("other")
    }

    fn name(self) -> Option<&'static str> {
        match self {
            Kind::Named(signal) => Some(signal.name()),
            #[cfg(unix)]
            Kind::Other(number) => match number {
                libc::SIGABRT => Some("SIGABRT"),
                libc::SIGALRM => Some("SIGALRM"),
                libc::SIGCHLD => Some("SIGCHLD"),
                libc::SIGKILL => Some("SIGKILL"),
                libc::SIGSTOP => Some("SIGSTOP"),
                _ => None,
            },
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self, self.name()) {
            #[cfg(unix)]
            (Kind::Other(number), None) => write!(f, "signal {number}"),
            _ => f.write_str(self.event()),
        }
    }
}
