//! The real clock, real loopback sockets, and set-up and tear-down.

mod busy;
mod exit;
mod fixture;
mod sockets;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

const GRACE: Duration = Duration::from_secs(20);

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Counts across runs.
#[derive(Clone, Default)]
struct Counter(Arc<AtomicU32>);

impl Counter {
    /// Gives the count before this call.
    fn add(&self) -> u32 {
        self.0.fetch_add(1, SeqCst)
    }

    fn get(&self) -> u32 {
        self.0.load(SeqCst)
    }
}
