//! The bounds that a test has stated, and that are still in force.

use crate::model::{Millis, Rule, Site, Violation, brief, source_line};

pub(super) struct Bound {
    pub(super) length: Millis,
    pub(super) deadline: Millis,
    pub(super) site: Site,
}

#[derive(Default)]
pub(super) struct Bounds {
    in_force: Vec<Option<Bound>>,
    /// One that ended after its time, in a long poll, and when. The machine's load may yet excuse it.
    ended_late: Option<(Bound, Millis)>,
}

impl Bounds {
    /// Gives its slot.
    pub(super) fn add(&mut self, bound: Bound) -> usize {
        self.in_force.push(Some(bound));
        self.in_force.len() - 1
    }

    pub(super) fn remove(&mut self, slot: usize, now: Millis) {
        if let Some(bound) = vacate(&mut self.in_force, slot).filter(|bound| bound.deadline < now) {
            self.ended_late.get_or_insert((bound, now));
        }
    }

    pub(super) fn overrun(&mut self) -> Option<Violation> {
        let (Bound { length, deadline, site }, ended) =
            self.ended_late.take().filter(|(bound, ended)| bound.deadline < *ended)?;
        let message = format!(
            "the bound of {} at {} was missed by {}",
            brief(length),
            source_line(site),
            brief(ended - deadline)
        );
        Some(Violation::new(Rule::OVERRUN, message))
    }

    pub(super) fn nearest(&self) -> Option<&Bound> {
        match self.in_force.as_slice() {
            [] => None,
            [only] => only.as_ref(),
            bounds => bounds.iter().flatten().min_by_key(|bound| bound.deadline),
        }
    }

    pub(super) fn extend_all(&mut self, time: Millis) {
        self.in_force
            .iter_mut()
            .flatten()
            .chain(self.ended_late.as_mut().map(|(bound, _)| bound))
            .for_each(|bound| bound.deadline += time);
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
