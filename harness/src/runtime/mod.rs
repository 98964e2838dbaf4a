//! The default driver: the test body on a real tokio runtime.

pub(crate) mod body;
mod context;
mod escapes;
mod host;
mod pacer;
mod pacing;
mod panics;
mod spin;
mod std_clock;
pub(crate) mod tasks;

pub use context::Entered;
pub(crate) use host::{Host, host};
pub(crate) use spin::SpinPolicy;
