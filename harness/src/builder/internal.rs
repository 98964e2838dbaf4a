//! The settings of a search that only winddown's own packages use.

use std::sync::Arc;

use super::{Overrides, Search};
use crate::file::Scenario;
use crate::hosts::{Host, Hosts};
use crate::model::{Expectation, Script};
use crate::report::{Entry, Outcome};
use crate::search::KnownNames;
use crate::search::proposers::{discovery, listed};

/// More methods of [`Search`].
pub trait SearchExt: Sized {
    /// Takes these in place of the `WINDDOWN_` variables.
    fn overrides(self, overrides: Overrides) -> Search;

    /// Adds the file's steps, expectations and settings.
    fn set_by(self, file: &Scenario) -> Search;

    /// Holds every run to `expectation`, as if the test body began by stating it.
    fn expecting(self, expectation: Expectation) -> Search;

    /// Tells `known` the names that the runs have.
    fn noting_names(self, known: &KnownNames) -> Search;

    /// Makes runs only to complete `known`. The script and the expectations are dropped, and the outcome means nothing.
    fn discovering_names(self, known: &KnownNames) -> Search;

    /// In place of the default search, makes one baseline run and then one for each script that `list` derives from its
    /// story, up to [`Search::runs`], by default 40. A failure is not shrunk.
    fn listed(self, list: impl Fn(&[Entry]) -> Vec<Script> + Send + Sync + 'static) -> Search;

    /// Shows the world every boundary, and skips no park. It is for tests: every run must be just the same.
    fn without_fast_paths(self) -> Search;

    /// Searches on hosts of your own, one for each thread.
    fn run_on<H: Host + Send + 'static>(self, host: impl Fn() -> H + Send + Sync + 'static) -> Outcome;
}

impl SearchExt for Search {
    fn overrides(self, overrides: Overrides) -> Search {
        Search { overrides: Some(overrides), ..self }
    }

    fn set_by(self, file: &Scenario) -> Search {
        self.with_file(file)
    }

    fn expecting(mut self, expectation: Expectation) -> Search {
        self.settings.expectations.push(expectation);
        self
    }

    fn noting_names(mut self, known: &KnownNames) -> Search {
        self.settings.known_names = Some(known.clone());
        self
    }

    fn discovering_names(mut self, known: &KnownNames) -> Search {
        (self.settings.script, self.settings.runs, self.settings.expectations) = Default::default();
        self.by(discovery::method(known.clone())).noting_names(known).overrides(Overrides::default())
    }

    fn listed(self, list: impl Fn(&[Entry]) -> Vec<Script> + Send + Sync + 'static) -> Search {
        if self.settings.method.is_none() { self.by(listed::method(Arc::new(list))) } else { self }
    }

    fn without_fast_paths(mut self) -> Search {
        self.settings.without_fast_paths = true;
        self
    }

    fn run_on<H: Host + Send + 'static>(self, host: impl Fn() -> H + Send + Sync + 'static) -> Outcome {
        let hosts: Hosts = Arc::new(move || Box::new(host()));
        self.start(&|_| hosts.clone())
    }
}

#[cfg(all(test, feature = "serde"))]
mod tests {
    use super::*;
    use crate::hosts::tokio::{TokioHost, paused};
    use crate::model::Profile;
    use crate::model::Recording;
    use crate::model::{Context, Plan};
    use crate::{Ledger, Window, Work, choose, delay, shutdown_requested};

    /// Gives the search nothing of a run but its bytes.
    struct Remote(TokioHost);

    impl Host for Remote {
        fn profile(&self) -> Profile {
            self.0.profile()
        }

        fn run(&mut self, context: &Context, plan: &Plan) -> Recording {
            serde_json::from_slice(&serde_json::to_vec(&self.0.run(context, plan)).unwrap()).unwrap()
        }
    }

    async fn upload() {
        let (files, work) = (Ledger::new("files"), Work::new("upload").may_fail());
        let task = tokio::spawn(async move {
            delay("arrival", Window::millis(1, 9)).await;
            files.accept(choose("size", [1, 2]));
            if work.run(1).await.is_ok() {
                files.complete(1);
            }
        });
        shutdown_requested().await;
        task.await.unwrap();
    }

    async fn flush() {
        shutdown_requested().await;
        Work::new("flush").run(1).await.unwrap();
    }

    #[test]
    fn a_search_gives_the_same_outcome_when_its_recordings_are_sent_as_bytes() {
        fn same<F: Future<Output = ()> + 'static>(body: fn() -> F, fails: bool) {
            for search in [Search::new().runs(60).nearest_pass(), Search::new().exhaustive(1)] {
                let search = search.name("upload");
                let remote = search.clone().run_on(move || Remote(paused(Arc::new(move |attempt| attempt.run(body)))));
                assert_eq!(format!("{remote:#?}"), format!("{:#?}", search.run(body)));
                assert_eq!(remote.failure().is_some(), fails);
            }
        }
        same(upload, true);
        same(flush, false);
    }
}
