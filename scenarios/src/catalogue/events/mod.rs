//! Event listeners and drains.

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[];
