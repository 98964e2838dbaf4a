//! The default driver: the test body on a real tokio runtime.

mod alarm;
pub(crate) mod assumptions;
pub(crate) mod body;
pub(crate) mod by_hand;
pub(crate) mod context;
mod dump;
mod escapes;
mod frames;
pub(crate) mod holds;
#[cfg(tokio_unstable)]
mod hooked;
mod host;
pub(crate) mod leftovers;
mod ordered;
mod outsiders;
mod pacer;
mod pacing;
pub(crate) mod panics;
mod spin;
mod stalls;
mod stuck;
pub(crate) mod tasks;
mod waits;

pub use context::Entered;
pub(crate) use host::{Host, host};
pub use ordered::OrderedTask;
pub(crate) use panics::panic_message;
pub(crate) use spin::SpinPolicy;

pub(crate) const NO_RUNS_UNDER_LOOM: &str =
    "`--cfg loom` takes out the parts of tokio that a run needs. Run only the loom tests under that flag";
