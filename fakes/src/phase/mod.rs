//! Shutdown phases, and the hooks that make them up.
//!
//! The test states the phases with [`expect`], and the program's hooks are marked with [`hook`]. A hook called `pool`
//! has the events `pool`, as it begins, and `pool.end`.
//!
//! ```
//! # mod winddown { pub use {winddown_fakes::*, winddown_harness::*}; }
//! use winddown::phase;
//!
//! winddown::check(|| async {
//!     phase::expect("drain", ["http", "workers"]);
//!     phase::expect("close", ["pool"]);
//!
//!     winddown::shutdown_requested().await;
//!     for name in phase::any_order("drain", ["http", "workers"]) {
//!         phase::hook(name, async { /* drain it */ }).await;
//!     }
//!     phase::hook("pool", async { /* close it */ }).await;
//! });
//! ```

mod order;
mod plan;

use std::panic::Location;

use winddown_harness::fake::World;

pub use order::any_order;
use plan::Plan;

/// States the next phase of the stop, and its hooks, which may run in any order or at once.
///
/// Each hook must begin exactly once, after every hook of the earlier phases has ended, and must end before the exit.
/// A run that begins no hook at all has skipped the graceful path, and fails as vacuous.
#[track_caller]
pub fn expect<S: Into<String>>(phase: &str, hooks: impl IntoIterator<Item = S>) {
    Plan::of(&World::current()).add(phase, hooks.into_iter().map(Into::into).collect());
}

/// Runs `future` as the hook called `name`. Outside a run it only awaits it.
///
/// A hook that is dropped, as by a timeout, has ended by the program's decision, and the summary counts that.
#[track_caller]
pub fn hook<F: IntoFuture>(name: &str, future: F) -> impl Future<Output = F::Output> + use<F> {
    let (actor, site) = (World::try_current().map(|world| world.actor(name)), Location::caller());
    let future = future.into_future();
    async move {
        let Some(actor) = actor else { return future.await };
        let mut running = Plan::of(actor.world()).begin(actor, site);
        let output = future.await;
        running.finished = true;
        output
    }
}
