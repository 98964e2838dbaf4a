//! `sim` without a clock: time is a number of scheduling steps.

use std::ops::RangeInclusive;
use std::time::Duration;

use shuttle::rand::Rng;
pub use tokio::spawn;
use tokio::task::yield_now;

use crate::subjects::parts::Load;

/// Spreads the stop over the whole story, so that a run handles about as many items as it does
/// on a peer with a clock.
const STEPS_PER_ITEM: u32 = 8;
const STEPS_PER_TIMEOUT: u32 = 4;

async fn steps(count: u32) {
    for _ in 0..count {
        yield_now().await;
    }
}

pub async fn delay(_name: &str, _: RangeInclusive<Duration>) {
    yield_now().await;
}

pub fn fault() -> bool {
    shuttle::rand::thread_rng().r#gen()
}

/// shuttle's own `timeout` never fires by itself, so a correct long poll would hang.
pub async fn timeout<F: Future>(_: Duration, future: F) -> Option<F::Output> {
    tokio::select! {
        biased;
        output = future => Some(output),
        () = steps(STEPS_PER_TIMEOUT) => None,
    }
}

pub async fn stop_requested(load: Load) {
    if !load.within.is_zero() {
        steps(shuttle::rand::thread_rng().gen_range(0..=load.count * STEPS_PER_ITEM)).await;
    }
}

/// No bound: one that may fire at any step fails correct code. A hang still shows, as a deadlock.
pub async fn stops_within<F: Future>(_: Duration, stop: F) -> F::Output {
    stop.await
}
