//! How many runs each part of a search may make, by what a run costs. No limit is in seconds.

use crate::model::{Cost, Profile, Recording};

#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// Of a search. With `None` the number follows the length of the sweep.
    pub(super) runs: Option<u64>,
    /// To confirm a failure: at least this many, and then until it has recurred, up to the second number.
    pub(super) reruns: u32,
    pub(super) most_reruns: u32,
    pub(super) shrinking: u32,
    pub(super) nearest_pass: usize,
    /// Of a replay, while it passes.
    pub(super) replays: u64,

    /// To find out which names a program has.
    pub(super) discovery: u64,
    /// Baseline runs that must all differ from the first, before leaked state fails a search.
    pub(super) leaked_state: u64,
}

const CHEAP: Budget = Budget {
    runs: None,
    reruns: 4,
    most_reruns: 200,
    shrinking: 600,
    nearest_pass: 300,
    replays: 2000,

    discovery: u64::MAX,
    leaked_state: 2000,
};

const COSTLY: Budget = Budget {
    runs: Some(40),
    reruns: 3,
    most_reruns: 3,
    shrinking: 4,
    nearest_pass: 4,
    replays: 40,
    discovery: 3,
    leaked_state: 20,
};

impl Budget {
    pub(super) fn of(profile: &Profile) -> Budget {
        match profile.cost {
            Cost::Microseconds => CHEAP,
            Cost::Milliseconds => COSTLY,
            Cost::Seconds => Budget { reruns: 1, shrinking: 0, replays: 3, ..COSTLY },
        }
    }
}

/// What a run has cost, in ticks. Long runs end a part of the search before its number of runs does.
pub(super) fn work(run: &Recording) -> u64 {
    run.clock.ticks + run.clock.polls / 2 + 1
}
