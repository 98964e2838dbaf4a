//! Whole services.

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[];
