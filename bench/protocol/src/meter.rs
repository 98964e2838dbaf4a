//! Times and counts a peer's searches, in the same way for every peer.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::Instant;

use crate::{Failure, Harm, Job, Search, Twin};

static RUNS: AtomicU64 = AtomicU64::new(0);
static HANDLED: AtomicU64 = AtomicU64::new(0);
static FIRST_PANIC: Mutex<Option<String>> = Mutex::new(None);
static JOB: LazyLock<Job> = LazyLock::new(|| {
    let json = std::env::args().nth(1).expect("start this with bench/run");
    serde_json::from_str(&json).expect("the argument is a job")
});

/// The job that this process was started for.
pub fn job() -> &'static Job {
    &JOB
}

pub fn count_run() {
    RUNS.fetch_add(1, Relaxed);
}

pub fn count_handled(items: usize) {
    HANDLED.fetch_add(items as u64, Relaxed);
}

/// When a search has to give up.
pub struct Limit(Instant);

impl Limit {
    /// A seed for each run of the search, until the limit. No two searches share one.
    pub fn run_seeds(&self, seed: u64) -> impl Iterator<Item = u64> {
        (seed << 32..).take_while(|&run| run as u32 == 0 || self.0.elapsed() < job().cap)
    }
}

/// Runs a search that fails by panicking, and returns its first panic.
pub fn failure_of(search: impl FnOnce()) -> Option<Failure> {
    panic::catch_unwind(AssertUnwindSafe(search)).err()?;
    let message = FIRST_PANIC.lock().unwrap().take().unwrap_or_default();
    Some(Failure { harm: Harm::named_in(&message), message, found_in_run: None })
}

/// A peer's `main`: calls `search` with each seed, and prints the results.
pub fn serve(search: impl Fn(u64, &Limit) -> Option<Failure>) {
    let job = job();
    panic::set_hook(Box::new(|panic| {
        FIRST_PANIC.lock().unwrap().get_or_insert_with(|| panic.to_string());
    }));
    let began = Instant::now();
    let mut searches: Vec<Search> = Vec::new();
    for seed in 0..job.seeds {
        let limit = Limit(Instant::now());
        let failure = search(seed, &limit);
        let (elapsed, runs, handled) = (limit.0.elapsed(), RUNS.swap(0, Relaxed), HANDLED.swap(0, Relaxed));
        searches.push(Search { elapsed, runs, handled, failure });
        let is_blind = job.twin == Twin::Buggy && seed == 1 && searches.iter().all(|search| search.failure.is_none());
        if is_blind || began.elapsed() >= job.allowance {
            break;
        }
    }
    println!("{}", serde_json::to_string(&searches).unwrap());
}
