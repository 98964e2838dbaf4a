//! The fake inside a search: what it lets pass, and what it fails.

mod attribution;
mod behaviour;
mod calls;
mod faults;
mod pending;
mod redeliveries;
mod verdicts;
mod workers;

use std::time::Duration;

use winddown_broker::{Message, Queue};
use winddown_harness::{Failure, Outcome, Search, Summary, shutdown_requested};

fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

fn search() -> Search {
    Search::new().runs(150)
}

/// For a body that is straight-line code: the stop request only has to be seen.
fn run<F: Future<Output = ()> + 'static>(body: fn() -> F) -> Outcome {
    search().run(move || async move {
        body().await;
        shutdown_requested().await;
    })
}

#[track_caller]
fn passes<F: Future<Output = ()> + 'static>(body: fn() -> F) -> Summary {
    run(body).unwrap_passed()
}

#[track_caller]
fn fails<F: Future<Output = ()> + 'static>(body: fn() -> F) -> Failure {
    run(body).unwrap_failed()
}

fn headline(failure: &Failure) -> String {
    format!("{}: {}", failure.rule, failure.message)
}

fn loaded() -> Queue {
    let jobs = Queue::new("jobs");
    jobs.preload("resize photo");
    jobs
}

async fn take(jobs: &Queue) -> Message {
    loop {
        if let Ok(Some(message)) = jobs.client().receive().await {
            return message;
        }
    }
}
