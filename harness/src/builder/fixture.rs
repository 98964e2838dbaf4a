//! A search with a set-up and tear-downs around each run.

use std::fmt;
use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use super::Search;
use crate::hosts::tokio::fixture::{Callbacks, Fixtures};
use crate::model::Violation;
use crate::report::{Failure, Outcome};

impl Search {
    /// Calls `set_up` before each run, and gives a clone of its value to the test body.
    ///
    /// The run's clock starts afterwards. Tasks that `set_up` spawns, such as a server, run on another thread until the
    /// tear-down is over. It may use real I/O only if the runs may.
    pub fn set_up<T, F>(self, set_up: impl Fn() -> F + Send + Sync + 'static) -> Fixture<T>
    where
        T: Clone + Send + 'static,
        F: Future<Output = T> + 'static,
    {
        Fixture {
            search: self,
            callbacks: Callbacks { set_up: Arc::new(move || Box::pin(set_up())), tear_down: Vec::new() },
        }
    }
}

/// A search with a set-up for each run. See [`Search::set_up`].
#[must_use = "a search is made by `check` or `run`"]
pub struct Fixture<T> {
    search: Search,
    callbacks: Callbacks<T>,
}

impl<T: Clone + Send + 'static> Fixture<T> {
    /// Calls `tear_down` after each run, once the program's tasks are gone, however the run ended.
    ///
    /// A panic in it fails that run, so it may check what the program left behind. Several are called in the order in
    /// which they were added, each even if an earlier one panicked.
    pub fn tear_down<F: Future<Output = ()> + 'static>(
        mut self,
        tear_down: impl Fn(T) -> F + Send + Sync + 'static,
    ) -> Fixture<T> {
        self.callbacks.tear_down.push(Arc::new(move |value| Box::pin(tear_down(value))));
        self
    }

    /// As [`Search::check`].
    pub fn check<F: Future<Output = ()>>(self, body: impl Fn(T) -> F + Send + Sync + 'static) {
        super::announce(Fixture { search: Search { is_test: true, ..self.search }, ..self }.run(body));
    }

    /// As [`Search::run`].
    pub fn run<F: Future<Output = ()>>(self, body: impl Fn(T) -> F + Send + Sync + 'static) -> Outcome {
        let fixtures = Arc::new(Fixtures::new(self.callbacks, self.search.settings.blocked_after));
        let shared = fixtures.clone();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            self.search.on_tokio(Arc::new(move |attempt| shared.run(attempt, &body)))
        }));
        let failed = fixtures.close();
        outcome.unwrap_or_else(|panic| match panic.downcast::<Violation>() {
            Ok(why) => Failure { also: Vec::from_iter(failed), ..Failure::from(*why) }.into(),
            Err(panic) => resume_unwind(panic),
        })
    }
}

impl<T> fmt::Debug for Fixture<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fixture").field("search", &self.search).finish_non_exhaustive()
    }
}
