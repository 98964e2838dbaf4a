//! Event sources and resources, through the public API.

mod collector;
mod resource;
mod source;

use std::future::Future;
use std::time::Duration;

use winddown_harness::{Failure, Rule, Search, Summary};

const GRACE: Duration = Duration::from_secs(30);

#[track_caller]
fn breaks<F: Future<Output = ()>>(rule: Rule, body: impl Fn() -> F + Send + Sync + 'static) -> Failure {
    Search::new().run(body).unwrap_broken(rule)
}

#[track_caller]
fn passes<F: Future<Output = ()>>(body: impl Fn() -> F + Send + Sync + 'static) -> Summary {
    Search::new().runs(150).run(body).unwrap_passed()
}

/// How many lines of the test's own source a message names.
fn places(failure: &Failure) -> usize {
    failure.message.matches("tests/events/").count()
}
