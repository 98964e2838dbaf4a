//! The signals that a test can send.

use std::fmt;
use std::str::FromStr;

/// A signal that can ask a program to stop. With no handler each ends the process, but for SIGWINCH, which is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Sig {
    Hup,
    Int,
    Quit,
    Usr1,
    Usr2,
    Term,
    Winch,
}

impl Sig {
    pub(super) const ALL: [Sig; 7] = [Sig::Hup, Sig::Int, Sig::Quit, Sig::Usr1, Sig::Usr2, Sig::Term, Sig::Winch];

    /// Such as `SIGTERM`.
    pub const fn name(self) -> &'static str {
        ["SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGTERM", "SIGWINCH"][self as usize]
    }

    /// Its number on this system.
    #[cfg(unix)]
    pub const fn number(self) -> i32 {
        [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGUSR1, libc::SIGUSR2, libc::SIGTERM, libc::SIGWINCH]
            [self as usize]
    }
}

impl fmt::Display for Sig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Takes `SIGTERM` or `TERM`, in any case.
impl FromStr for Sig {
    type Err = ParseSigError;

    fn from_str(text: &str) -> Result<Sig, ParseSigError> {
        let spells = |name: &str| text.eq_ignore_ascii_case(name) || text.eq_ignore_ascii_case(&name["SIG".len()..]);
        Sig::ALL.into_iter().find(|signal| spells(signal.name())).ok_or_else(|| ParseSigError(text.into()))
    }
}

/// The text names no [`Sig`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseSigError(String);

impl fmt::Display for ParseSigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is not one of {}", self.0, Sig::ALL.map(Sig::name).join(", "))
    }
}

impl std::error::Error for ParseSigError {}
