//! Proposers: each decides which run comes next, from what the runs before it recorded.

pub(crate) mod default;
pub(crate) mod discovery;
pub(crate) mod exhaustive;
pub(crate) mod listed;
#[cfg(feature = "proptest")]
pub(crate) mod perturbed;
mod random_orders;
pub(crate) mod replay;
mod sampling;
mod swarm;

use std::fmt;
use std::sync::Arc;

use super::Settings;
use super::coverage::Coverage;
use crate::model::{Digest, Names, Plan, Profile, Recording, Violation};
use crate::report::Failure;

pub(crate) trait Proposer: Send {
    /// The next run to make, or `None` when the search is over. `names` is for compiling a script.
    fn next(&mut self, names: &mut Arc<Names>) -> Option<Trial>;

    /// Takes in the run of the latest trial, unless its failure ends the search or a busy machine has it made again.
    fn learn(&mut self, run: &Recording);

    /// What the loop is to do with the latest run, which has failed.
    fn on_failure(&self, _run: &Recording) -> OnFailure {
        OnFailure::Shrink
    }

    /// Adds what only the proposer knows to the failure that `run` first showed.
    fn annotate(&self, _failure: &mut Failure, _run: &Recording) {}

    /// Adds what only the proposer knows to the summary, or says why the search is no pass.
    fn conclude(&self, _coverage: &mut Coverage) -> Result<(), Violation> {
        Ok(())
    }
}

/// One run to make.
pub(crate) struct Trial {
    /// From 1, and the same whichever thread or shard makes it.
    pub(super) number: u64,
    pub(super) plan: Plan,
    /// It is not counted if it only repeats a run, or another worker owns it.
    pub(super) counts: bool,
    /// Later baseline runs are compared with it, to notice state that leaks between runs.
    pub(super) is_baseline: bool,
}

impl Trial {
    fn new(number: u64, plan: Plan) -> Trial {
        Trial { number, plan, counts: true, is_baseline: false }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnFailure {
    /// Confirm it, and then shrink it.
    Shrink,
    /// Confirm it. There is no simpler run to be had.
    Confirm,
    /// This very run was asked for, so it needs no rerun.
    Report,
    /// Report it only if no later run fails.
    KeepLooking,
    Ignore,
}

/// Which runs a method makes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Reach {
    /// Many, which threads and shards can share.
    Sample,
    /// All within some bounds.
    Whole,
    /// A few that serve some other end, such as a replay.
    Few,
}

type Start = dyn Fn(&Settings, &Profile) -> Vec<Box<dyn Proposer>> + Send + Sync;

/// A way to search: it makes a proposer for each thread.
#[derive(Clone)]
pub(crate) struct Method {
    reach: Reach,
    start: Arc<Start>,
}

impl Method {
    fn new<P: Proposer + 'static>(
        reach: Reach,
        start: impl Fn(&Settings, &Profile) -> Vec<P> + Send + Sync + 'static,
    ) -> Method {
        let boxed = move |settings: &Settings, profile: &Profile| {
            start(settings, profile).into_iter().map(|it| Box::new(it) as _).collect()
        };
        Method { reach, start: Arc::new(boxed) }
    }

    /// Whether it looks for a failure among many orderings.
    pub(crate) fn searches(&self) -> bool {
        self.reach != Reach::Few
    }

    pub(super) fn is_divisible(&self) -> bool {
        self.reach == Reach::Sample
    }

    pub(super) fn proposers(&self, settings: &Settings, profile: &Profile) -> Vec<Box<dyn Proposer>> {
        (self.start)(settings, profile)
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reach.fmt(f)
    }
}

/// The seed of the coins, which fall differently in each round.
fn coin_seed(seed: u64, round: u64) -> u64 {
    Digest::EMPTY.with(seed).with(round).0
}
