//! What one worker, or a whole search, ends with.

use super::coverage::Coverage;
use crate::model::{Digest, Recording};
use crate::report::Failure;

/// A failure, and what tells its story from others.
#[derive(Clone)]
pub(crate) struct Counterexample {
    pub(crate) failure: Failure,
    pub(crate) fingerprint: Digest,
}

impl Counterexample {
    /// `run` is the search's run of this number, or a simpler one that fails alike.
    pub(super) fn of(run: &Recording, number: u64) -> Counterexample {
        Counterexample { failure: Failure { runs: number, ..Failure::of_run(run) }, fingerprint: run.fingerprint() }
    }
}

pub(super) enum Verdict {
    Failed(Box<Counterexample>),
    Clean(Box<Coverage>),
}

impl Verdict {
    /// Gives what one thread would have: the earliest failure, or the sum of the coverage.
    pub(super) fn merge(self, other: Verdict) -> Verdict {
        match (self, other) {
            (Verdict::Clean(one), Verdict::Clean(other)) => Verdict::Clean(Box::new(one.merge(*other))),
            (Verdict::Failed(one), Verdict::Failed(other)) if other.failure.runs < one.failure.runs => {
                Verdict::Failed(other)
            }
            (Verdict::Failed(failed), _) | (_, Verdict::Failed(failed)) => Verdict::Failed(failed),
        }
    }
}

/// A failure of the search as a whole, which no one run shows.
impl From<Failure> for Box<Counterexample> {
    fn from(failure: Failure) -> Self {
        Box::new(Counterexample { failure, fingerprint: Digest::EMPTY })
    }
}
