//! How bytes travel.

use winddown_harness::Window;
use winddown_harness::fake::World;

use super::Stream;
use super::connection::{Connection, Origin, Visibility};

/// The properties of a connection, in each direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Link {
    pub(super) latency: Window,
    pub(super) capacity: usize,
    pub(super) splits: bool,
}

impl Default for Link {
    fn default() -> Link {
        Link::new()
    }
}

impl Link {
    /// Bytes take 1 to 10 ms and may arrive in pieces. A writer waits while 64 KiB are unread.
    pub const fn new() -> Link {
        Link { latency: Window::millis(1, 10), capacity: 64 * 1024, splits: true }
    }

    /// Sets how long bytes, a close or a new connection take to arrive.
    ///
    /// # Panics
    /// If that could be no time at all, which would let a retry loop freeze the clock.
    #[track_caller]
    pub fn latency(self, latency: impl Into<Window>) -> Link {
        let latency = latency.into();
        assert!(!latency.earliest().is_zero(), "winddown: a link's latency is at least 1ms");
        Link { latency, ..self }
    }

    /// Sets how many bytes may be written and unread before the writer waits.
    ///
    /// # Panics
    /// If `bytes` is 0.
    #[track_caller]
    pub fn capacity(self, bytes: usize) -> Link {
        assert!(bytes > 0, "winddown: a link's capacity is at least 1 byte");
        Link { capacity: bytes, ..self }
    }

    /// Delivers each write in one piece, if it fits.
    pub const fn whole_writes(self) -> Link {
        Link { splits: false, ..self }
    }

    /// Like [`pair`](super::pair), over this link.
    #[track_caller]
    pub fn pair(self, name: &str) -> (Stream, Stream) {
        Connection::open(
            World::current().actor(name),
            self,
            Origin { number: Some(1), visibility: Visibility::Narrated },
        )
    }
}
