//! tokio's tasks. Inside a run, the search decides when each gets its turn.

mod ordered;
mod set;

use ordered::Ordered;
pub use set::JoinSet;
pub use tokio::task::*;

/// As [`tokio::spawn`].
#[track_caller]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + Send + 'static,
    F::Output: Send + 'static,
{
    tokio::spawn(Ordered::new(future))
}

/// As [`tokio::task::spawn_local`].
#[track_caller]
pub fn spawn_local<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + 'static,
    F::Output: 'static,
{
    tokio::task::spawn_local(Ordered::new(future))
}

/// As [`tokio::task::block_in_place`]. A run has no other thread to hand its tasks to, so there it only calls `f`.
#[cfg(feature = "rt-multi-thread")]
#[track_caller]
pub fn block_in_place<F: FnOnce() -> R, R>(f: F) -> R {
    match winddown_harness::internal::OrderedTask::current_actor() {
        Some(_) => f(),
        None => tokio::task::block_in_place(f),
    }
}
