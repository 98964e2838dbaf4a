//! What the runner asks of a peer's binary, and what it gets back.
//!
//! The runner starts one process per [`Job`], with the job as JSON in its only argument. The
//! process prints a JSON array with one [`Search`] per seed.

pub mod alone;
mod corpus;
pub mod interfaces;
mod meter;
mod setup;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use corpus::{Harm, Subject, Twin};
pub use meter::{Limit, count_handled, count_run, failure_of, job, serve};
pub use setup::Setup;

/// Searches of one twin under one set-up, one per seed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Job {
    pub setup: Setup,
    pub subject: Subject,
    pub twin: Twin,
    pub seeds: u64,
    /// A peer's search gives up after this long. winddown keeps to its default budget of runs.
    pub cap: Duration,
    /// No further seed starts once the job has taken this long.
    pub allowance: Duration,
}

/// What one search did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search {
    /// Every run, those spent on shrinking too.
    pub runs: u64,
    pub handled: u64,
    pub elapsed: Duration,
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// `None` for a failure of a kind that no subject's bug causes.
    pub harm: Option<Harm>,
    pub message: String,
    /// For a peer that goes on to shrink: the run that first failed.
    pub found_in_run: Option<u64>,
}
