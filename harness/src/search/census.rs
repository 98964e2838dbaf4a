//! Which names the runs of a program have.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::coverage::Coverage;
use super::explore::Verdict;
use super::planner::Planner;
use super::runner::Runner;
use crate::file::Value;
use crate::sync::lock;
use crate::world::names::Kind;
use crate::world::state::State;

const REAL_TIME_RUNS: usize = 3;

/// The names of the events, steps and choices that runs have had, until the wanted ones are among them.
///
/// Clones share what they know. See [`Search::census`] and [`Search::survey`](crate::Search::survey).
///
/// [`Search::census`]: crate::Search::census
#[derive(Clone, Debug)]
pub struct Census(Arc<Mutex<Names>>);

#[derive(Debug, Default)]
struct Names {
    /// Each with the most options that it had, or 1 if it is no choice.
    seen: BTreeMap<String, usize>,
    /// Each with the highest option asked of it.
    missing: BTreeMap<String, usize>,
}

impl Census {
    pub(crate) fn of(wanted: Vec<(&Value, usize)>) -> Census {
        let census = Census(Arc::default());
        wanted.into_iter().for_each(|(name, option)| census.want(name.text().unwrap_or_default(), option));
        census
    }

    /// Makes the census incomplete until a run has had `name`, with this option if it is a choice.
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
    pub(super) fn add(&self, state: &State, told: &mut Vec<usize>) {
        told.resize(told.len().max(state.trace.counts.len()), 0);
        let kinds = state.trace.counts.iter().enumerate().filter(|(_, counts)| counts.events + counts.steps > 0);
        let choices = state.choices.iter().map(|choice| (choice.key.kind.index(), choice.options));
        for (index, options) in kinds.map(|(index, _)| (index, 1)).chain(choices) {
            if told[index] < options {
                told[index] = options;
                self.see(state.names.of(Kind(index as u32)), options);
            }
        }
    }
}

/// Makes the runs of the default search, whatever rules they break, until the census is complete.
pub(super) fn survey(runner: &mut Runner<'_>) -> Verdict {
    let (settings, mut planner) = (runner.settings, Planner::new(runner.settings));
    for _ in 0..if settings.real_time { REAL_TIME_RUNS } else { usize::MAX } {
        let is_wanted = settings.census.as_ref().is_some_and(|census| !census.is_complete());
        let Some(trial) = planner.next().filter(|_| is_wanted) else { break };
        planner.learn(&trial, runner.run(&|| trial.plan()));
    }
    Verdict::Clean(Box::new(Coverage::default().named(runner.state())))
}
