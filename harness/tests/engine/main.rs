//! The engine, through its public API.

mod checks;
mod clock;
mod exhaustive;
mod exit;
mod ids;
mod kill;
mod known_names;
mod levels;
mod listed;
mod loss;
mod misuse;
mod panics;
mod periodic;
mod persistence;
mod planned;
mod replay;
mod report;
mod scripts;
mod search;
mod spread;
mod summary;

use std::future::Future;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use winddown_harness::{Failure, Rule, Search, Summary};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

#[track_caller]
fn breaks<F: Future<Output = ()>>(rule: Rule, body: impl Fn() -> F + Send + Sync + 'static) -> Failure {
    Search::new().run(body).unwrap_broken(rule)
}

#[track_caller]
fn passes<F: Future<Output = ()>>(body: impl Fn() -> F + Send + Sync + 'static) -> Summary {
    Search::new().run(body).unwrap_passed()
}

/// State that the tasks of a subject share, and that the harness cannot see.
#[derive(Clone, Default)]
struct Counter(Arc<AtomicUsize>);

impl Counter {
    fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    fn set(&self, value: usize) {
        self.0.store(value, SeqCst);
    }

    fn add(&self) {
        self.0.fetch_add(1, SeqCst);
    }
}

fn spawn_ticker(period: Duration) {
    tokio::spawn(async move {
        let mut ticks = tokio::time::interval(period);
        loop {
            ticks.tick().await;
        }
    });
}
