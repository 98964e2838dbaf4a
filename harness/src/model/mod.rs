//! Plain values: what a search asks of a run, what the run gives back, and the words that both are written in.

mod deviations;
mod diff;
mod digest;
mod expectation;
mod findings;
mod ids;
mod names;
mod plan;
mod profile;
mod recording;
mod rule;
mod script;
mod strategy;
mod sync;
mod text;
mod time;
mod token;
mod trace;
#[cfg(feature = "serde")]
mod wire;

pub(crate) use deviations::*;
pub(crate) use digest::*;
pub use expectation::*;
pub use findings::*;
pub(crate) use ids::*;
pub(crate) use names::*;
pub use plan::*;
pub use profile::*;
pub use recording::*;
pub use rule::*;
pub use script::*;
pub(crate) use strategy::*;
pub use sync::*;
pub use text::*;
pub use time::*;
pub(crate) use token::*;
pub use trace::*;
#[cfg(feature = "serde")]
pub(crate) use wire::millis as millis_serde;
