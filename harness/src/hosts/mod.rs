//! Hosts: each runs a program in a world, in its own way. The host for real programs is in `winddown-exec`.

pub(crate) mod by_hand;
#[cfg(feature = "loom")]
pub mod loom;
mod monitor;
mod panic_hook;
pub(crate) mod tokio;

use std::sync::Arc;

pub use monitor::Monitor;
pub(crate) use monitor::Pulse;

use crate::model::{Context, Plan, Profile, Recording};

/// Something that can run the program. The search knows it by this alone.
pub trait Host {
    /// What kind of runs it makes.
    fn profile(&self) -> Profile;

    /// Makes one run, between [`Driver::start`](crate::world::Driver::start) and its `end`.
    fn run(&mut self, context: &Context, plan: &Plan) -> Recording;

    /// For a host whose thread the program can block.
    fn monitor(&self) -> Option<Monitor> {
        None
    }
}

/// Makes a host for each thread of a search.
pub(crate) type Hosts = Arc<dyn Fn() -> Box<dyn Host + Send> + Send + Sync>;
