//! Which names the runs of a program have.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::model::{Kind, Recording, lock};

/// The names of the events, steps and choices that runs have had, until the wanted ones are among them.
///
/// Clones share what they know.
#[derive(Clone, Debug, Default)]
pub struct KnownNames(Arc<Mutex<Lists>>);

#[derive(Debug, Default)]
struct Lists {
    /// Each with the most options that it had, or 1 if it is no choice.
    seen: BTreeMap<String, usize>,
    /// Each with the highest option asked of it.
    missing: BTreeMap<String, usize>,
}

impl KnownNames {
    /// Makes the list incomplete until a run has had `name`, with this option if it is a choice.
    pub fn want(&self, name: &str, option: usize) {
        let mut names = lock(&self.0);
        if names.seen.get(name).is_none_or(|options| *options <= option) {
            let highest = names.missing.entry(name.to_owned()).or_default();
            *highest = option.max(*highest);
        }
    }

    /// Whether every wanted name has been seen.
    pub fn is_complete(&self) -> bool {
        lock(&self.0).missing.is_empty()
    }

    /// Vouches for an event that exists even if no run has it, such as an output line that the file defines.
    pub fn declare(&self, event: &str) {
        self.see(event, 1);
    }

    /// The names seen so far, apart from the test body's own.
    pub fn names(&self) -> Vec<String> {
        lock(&self.0).seen.keys().filter(|name| !name.starts_with("test.")).cloned().collect()
    }

    pub(crate) fn options(&self, name: &str) -> Option<usize> {
        lock(&self.0).seen.get(name).copied()
    }

    fn see(&self, name: &str, options: usize) {
        let mut names = lock(&self.0);
        let most = names.seen.entry(name.to_owned()).or_default();
        *most = options.max(*most);
        if names.missing.get(name).is_some_and(|option| *option < options) {
            names.missing.remove(name);
        }
    }

    /// `told` is what this worker has passed on before, by kind, so that most runs take no lock.
    pub(super) fn add(&self, run: &Recording, told: &mut Vec<usize>) {
        told.resize(told.len().max(run.trace.counts.len()), 0);
        let kinds = run.trace.counts.iter().enumerate().filter(|(_, counts)| counts.events + counts.steps > 0);
        let choices = run.choices.iter().map(|choice| (choice.key.kind.index(), choice.options));
        for (index, options) in kinds.map(|(index, _)| (index, 1)).chain(choices) {
            if told[index] < options {
                told[index] = options;
                self.see(run.names.of(Kind(index as u32)), options);
            }
        }
    }
}
