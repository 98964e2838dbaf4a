//! The search: which runs to make, and what to do with one that fails.
//!
//! `workers.rs` starts a thread for each proposer, and each runs the one loop in `trials.rs`. That loop knows a host only
//! by its profile, from which `budget.rs` derives every limit.

mod budget;
mod confirm;
mod control;
mod coverage;
mod known_names;
mod leaked_state;
mod moments;
mod nearest_pass;
mod periodic;
pub(crate) mod proposers;
mod random_ids;
mod runner;
mod settings;
mod shard;
mod shrink;
mod trials;
mod verdict;
mod workers;

pub use known_names::KnownNames;
pub(crate) use settings::Settings;
pub use shard::{ParseShardError, Shard};
pub(crate) use verdict::Counterexample;
pub(crate) use workers::search;
