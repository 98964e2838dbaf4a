//! Plain values: what a search asks of a run, what the run gives back, and the words that both are written in.

pub(crate) mod deviations;
mod diff;
pub(crate) mod digest;
pub(crate) mod expectation;
pub(crate) mod findings;
pub(crate) mod ids;
pub(crate) mod names;
pub(crate) mod plan;
pub(crate) mod profile;
pub(crate) mod recording;
pub(crate) mod rule;
pub(crate) mod script;
pub(crate) mod strategy;
pub(crate) mod sync;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod token;
pub(crate) mod trace;
#[cfg(feature = "serde")]
pub(crate) mod wire;
