//! What a watched run tells the search: the moments and choices at which another run could differ.

use super::names::Key;
use super::tape::Position;
use crate::time::Millis;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) at: Position,
    /// How many events came before.
    pub(crate) events: u32,
    pub(crate) now: Millis,
    pub(crate) beat: u64,
    pub(crate) tasks: u32,
    pub(crate) pending_kinds: u64,
    pub(crate) listening: bool,
    pub(crate) stopped: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub(crate) key: Key,
    pub(crate) options: usize,
    pub(crate) taken: usize,
    pub(crate) scripted: bool,
    pub(crate) beat: u64,
}
