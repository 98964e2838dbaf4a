//! Child processes.

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[];
