//! The bounds that a test has stated, and that are still in force.

use crate::model::{Millis, Site};

pub(super) struct Bound {
    pub(super) length: Millis,
    pub(super) deadline: Millis,
    pub(super) site: Site,
}

#[derive(Default)]
pub(super) struct Bounds(Vec<Option<Bound>>);

impl Bounds {
    /// Gives its slot.
    pub(super) fn add(&mut self, bound: Bound) -> usize {
        self.0.push(Some(bound));
        self.0.len() - 1
    }

    pub(super) fn remove(&mut self, slot: usize) {
        vacate(&mut self.0, slot);
    }

    pub(super) fn nearest(&self) -> Option<&Bound> {
        match self.0.as_slice() {
            [] => None,
            [only] => only.as_ref(),
            bounds => bounds.iter().flatten().min_by_key(|bound| bound.deadline),
        }
    }

    pub(super) fn extend_all(&mut self, time: Millis) {
        self.0.iter_mut().flatten().for_each(|bound| bound.deadline += time);
    }
}

/// Empties a slot, and keeps the list no longer than its last full one.
pub(super) fn vacate<T>(slots: &mut Vec<Option<T>>, slot: usize) -> Option<T> {
    let value = slots.get_mut(slot)?.take();
    while let Some(None) = slots.last() {
        slots.pop();
    }
    value
}
