//! The drop-in, under the name that its users give it.

extern crate winddown_tokio as tokio;

mod as_tokio;
mod fakes;
mod locks;
mod reports;
mod select;
mod tasks;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use winddown::{Failure, Rule, Search, Summary};

const SECOND: Duration = Duration::from_secs(1);

/// Also checks that the failure's script replays it in one run, with the same story.
#[track_caller]
fn breaks<F: Future<Output = ()>>(rule: Rule, body: impl Fn() -> F + Copy + Send + Sync + 'static) -> Failure {
    let failure = Search::new().run(body).unwrap_failed();
    assert_eq!((failure.rule, failure.recurrence), (rule, None), "{failure}");
    assert!(failure.level.drop_in, "{failure}");
    let replayed = Search::new().replay(failure.script.clone().unwrap()).run(body).unwrap_failed();
    assert_eq!((replayed.runs, &replayed.story), (1, &failure.story), "{failure}");
    failure
}

#[track_caller]
fn passes<F: Future<Output = ()>>(body: impl Fn() -> F + Send + Sync + 'static) -> Summary {
    Search::new().run(body).unwrap_passed()
}

#[derive(Clone, Default)]
struct Counter(Arc<AtomicUsize>);

impl Counter {
    fn get(&self) -> usize {
        self.0.load(SeqCst)
    }

    /// Gives the count before.
    fn add(&self) -> usize {
        self.0.fetch_add(1, SeqCst)
    }
}
