//! What a program does, as plain data.

mod action;
mod ending;
pub mod model;
mod ready_made;
mod signal;

use std::sync::Arc;
use std::{fmt, io};

pub use action::{Action, Stream, Trigger};
pub use ending::{Ending, Exit};
pub use ready_made::ParseBehaviourError;
pub use signal::Signal;

/// What a program does once it is spawned.
///
/// Take a ready-made one, or write your own from [`Action`]s. `Display` gives its name, and `FromStr` finds a
/// ready-made one by that name.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Behaviour {
    /// What reports call it.
    pub name: Arc<str>,
    /// What the process does, in order.
    pub actions: Arc<[Action]>,
    /// Why there is no process at all.
    pub spawn_error: Option<SpawnError>,
    /// The ways in which it may end on its own, at any moment or never.
    pub may_end: Vec<Exit>,
    /// Whether signals reach it.
    pub reach: Reach,
    /// What [`Action::Ready`] writes, and where.
    pub ready: (Stream, Arc<[u8]>),
    /// What [`Action::Trailer`] writes, and where.
    pub trailer: (Stream, Arc<[u8]>),
}

impl Behaviour {
    /// A process that does `actions`. Its ready line is `ready` and its trailer is `trailer`, each a line on stdout.
    pub fn new(name: &str, actions: impl IntoIterator<Item = Action>) -> Behaviour {
        Behaviour {
            name: name.into(),
            actions: actions.into_iter().collect(),
            spawn_error: None,
            may_end: Vec::new(),
            reach: Reach::Normal,
            ready: (Stream::Stdout, b"ready\n"[..].into()),
            trailer: (Stream::Stdout, b"trailer\n"[..].into()),
        }
    }

    /// Sets the ready line to that of the real program. No newline is added.
    #[must_use]
    pub fn with_ready(self, stream: Stream, text: impl AsRef<[u8]>) -> Behaviour {
        Behaviour { ready: (stream, text.as_ref().into()), ..self }
    }

    /// Sets the trailer to that of the real program. No newline is added.
    #[must_use]
    pub fn with_trailer(self, stream: Stream, text: impl AsRef<[u8]>) -> Behaviour {
        Behaviour { trailer: (stream, text.as_ref().into()), ..self }
    }

    /// Lets the search end the process with `exit` at any moment, as well.
    #[must_use]
    pub fn may_end_with(mut self, exit: Exit) -> Behaviour {
        self.may_end.push(exit);
        self
    }

    /// Sets whether signals reach it.
    #[must_use]
    pub fn with_reach(self, reach: Reach) -> Behaviour {
        Behaviour { reach, ..self }
    }

    /// Whether any of its actions is of this kind, in a handler, a loop or a child of its own too.
    pub(crate) fn has(&self, is_wanted: fn(&Action) -> bool) -> bool {
        fn any(actions: &[Action], is_wanted: fn(&Action) -> bool) -> bool {
            actions.iter().any(|action| match action {
                _ if is_wanted(action) => true,
                Action::Every(_, inner) | Action::On(_, inner) | Action::Fork(inner) => any(inner, is_wanted),
                _ => false,
            })
        }
        any(&self.actions, is_wanted)
    }
}

/// Only the name, since the actions can hold a great deal of output.
impl fmt::Debug for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Behaviour").field(&self.name).finish()
    }
}

impl fmt::Display for Behaviour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

/// Whether signals reach a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reach {
    /// They do.
    Normal,
    /// Sending one fails with `EPERM`, as for a process of another user.
    Denied,
    /// Sending one succeeds and does nothing, SIGKILL included, as for a process stuck on a dead disk.
    Stuck,
}

/// Why a spawn fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpawnError {
    /// There is no such program, interpreter or working directory.
    NotFound,
    /// The program is not executable.
    PermissionDenied,
    /// The program is in no known format: `ENOEXEC`, which has no stable `ErrorKind`.
    BadFormat,
    /// The command holds a NUL byte.
    InvalidInput,
    /// The limit on processes is reached: `EAGAIN`.
    TooManyProcesses,
}

impl From<SpawnError> for io::Error {
    fn from(error: SpawnError) -> io::Error {
        io::Error::from_raw_os_error(match error {
            SpawnError::NotFound => libc::ENOENT,
            SpawnError::PermissionDenied => libc::EACCES,
            SpawnError::BadFormat => libc::ENOEXEC,
            SpawnError::TooManyProcesses => libc::EAGAIN,
            SpawnError::InvalidInput => return io::Error::new(io::ErrorKind::InvalidInput, "the command holds a NUL"),
        })
    }
}
