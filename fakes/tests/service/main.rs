//! The network, signals, phases and platforms, through the public API.

mod net;
mod phase;
#[cfg(unix)]
mod platform;
#[cfg(unix)]
mod signal;

use std::future::Future;
use std::time::Duration;

use winddown_harness::{Failure, Rule, Search, Summary};

const MS: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);

#[track_caller]
fn breaks<F: Future<Output = ()>>(rule: Rule, body: impl Fn() -> F + Send + Sync + 'static) -> Failure {
    Search::new().run(body).unwrap_broken(rule)
}

#[track_caller]
fn passes<F: Future<Output = ()>>(body: impl Fn() -> F + Send + Sync + 'static) -> Summary {
    Search::new().runs(200).run(body).unwrap_passed()
}
