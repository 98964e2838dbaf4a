//! The [`Search`] builder. It chooses a host and a proposer, and `persistence.rs` puts files around the search.

mod caller;
mod fixture;
mod internal;
mod overrides;
mod persistence;
#[cfg(feature = "proptest")]
pub mod strategies;

use std::future::Future;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use caller::Caller;
pub use caller::test_command;
pub use fixture::Fixture;
pub use internal::SearchExt;
pub use overrides::{Failures, Overrides};

use crate::file::Scenario;
use crate::hosts::Hosts;
use crate::hosts::tokio::{self as tokio_host, RunAttempt, TokioHost};
use crate::model::{Printable, Rule, Script, Violation};
use crate::report::{Failure, Outcome};
use crate::search::proposers::{Method, exhaustive, replay};
use crate::search::{self, Settings, Shard};

const MOST_THREADS: usize = 256;

/// Runs `body` with the stop request at every moment and the fakes in many orders.
///
/// Prints a summary of a pass. A failure is saved under `winddown-failures/`, and runs first from then on.
///
/// # Panics
/// With the report, if a run breaks a rule or the test proves nothing.
pub fn check<F: Future<Output = ()>>(body: impl Fn() -> F + Send + Sync + 'static) {
    Search::new().check(body);
}

/// The settings of a search.
///
/// The `WINDDOWN_SEED`, `WINDDOWN_RUNS`, `WINDDOWN_SHARD` and `WINDDOWN_THREADS` variables override them.
#[derive(Clone, Debug, Default)]
#[must_use = "a search is made by `check` or `run`"]
pub struct Search {
    settings: Settings,
    /// With `None`, the paused clock.
    host: Option<fn(RunAttempt) -> TokioHost>,
    name: Option<String>,
    overrides: Option<Overrides>,
    failures: Option<Failures>,
    /// It was started by `check`, so it keeps files unasked.
    is_test: bool,
}

impl Search {
    /// The default search.
    pub fn new() -> Search {
        Search::default()
    }

    /// Tells this search from others that the same test or program makes, so that a replay token finds it. By default
    /// a search is known by its test's name, and by how many that test has started before.
    pub fn name(mut self, name: impl Into<String>) -> Search {
        self.name = Some(name.into());
        self
    }

    /// Makes exactly this many runs. The default is 500, or as many more as the sweep of stop moments needs.
    pub fn runs(mut self, runs: u64) -> Search {
        self.settings.runs = Some(runs);
        self
    }

    /// Seeds the random orders. The default is constant, so that a verdict is the same everywhere.
    pub fn seed(mut self, seed: u64) -> Search {
        self.settings.seed = seed;
        self
    }

    /// Pins what `script` names in every run. The search fills in the rest.
    pub fn script(mut self, script: Script) -> Search {
        self.settings.script = script;
        self
    }

    /// Makes only the run that `script` describes, with everything that it does not name left as in the baseline.
    ///
    /// If the program tosses coins of its own, the run is retried until it fails, a bounded number of times. If it
    /// never follows the lines before [`Script::if_possible`], the outcome is [`Rule::SCRIPT_MISSED`](crate::Rule).
    pub fn replay(self, script: Script) -> Search {
        self.by(replay::method(script, None))
    }

    /// Tries every order with at most `deviations` departures from the baseline run, with the stop request at every
    /// boundary of each. For small tests: the number of runs grows very fast.
    ///
    /// The search fails if it cannot finish within [`Search::runs`], by default a million.
    pub fn exhaustive(self, deviations: u32) -> Search {
        self.by(exhaustive::method(deviations))
    }

    /// Runs on the real clock with real sockets, for code that talks to a real server. The default is then 40 runs.
    pub fn real_time(mut self) -> Search {
        self.host = Some(tokio_host::real_clock::host);
        self
    }

    /// Spreads the runs over this many threads. The verdict and the report are those of one thread.
    pub fn threads(mut self, threads: usize) -> Search {
        self.settings.threads = threads;
        self
    }

    /// Makes only this share of the runs.
    pub fn shard(mut self, shard: Shard) -> Search {
        self.settings.shard = shard;
        self
    }

    /// Sets how long a run's thread may make no progress, in real time, before it counts as blocked.
    /// The default is 30 s.
    pub fn blocked_after(mut self, limit: Duration) -> Search {
        self.settings.blocked_after = limit;
        self
    }

    /// Saves a failure in `folder`, and first replays those that are there. This makes [`Search::run`] do so too.
    pub fn save_in(mut self, folder: impl Into<PathBuf>) -> Search {
        self.failures = Some(Failures::In(folder.into()));
        self
    }

    /// Neither saves a failure nor replays saved ones, for a test that is meant to fail.
    pub fn unsaved(mut self) -> Search {
        self.failures = Some(Failures::Off);
        self
    }

    /// After a failure, looks for the passing run that is most like it: [`Failure::nearest_pass`].
    pub fn nearest_pass(mut self) -> Search {
        self.settings.finds_nearest_pass = true;
        self
    }

    /// Searches, and prints a summary of a pass. A failure is saved, and runs first from then on.
    ///
    /// # Panics
    /// With the report, if the search fails.
    pub fn check<F: Future<Output = ()>>(self, body: impl Fn() -> F + Send + Sync + 'static) {
        announce(Search { is_test: true, ..self }.run(body));
    }

    /// Searches, and gives the verdict as a value. No file is read or written unless [`Search::save_in`] asks.
    pub fn run<F: Future<Output = ()>>(self, body: impl Fn() -> F + Send + Sync + 'static) -> Outcome {
        self.on_tokio(Arc::new(move |attempt| attempt.run(&body)))
    }

    fn by(mut self, method: Method) -> Search {
        self.settings.method = Some(method);
        self
    }

    /// Adds a file's steps, expectations and settings.
    fn with_file(mut self, file: &Scenario) -> Search {
        self.settings.expectations.extend(file.expectations.iter().cloned());
        let search = file.runs.into_iter().fold(self, Search::runs);
        let search = file.seed.into_iter().fold(search, Search::seed);
        let search = file.exhaustive.into_iter().fold(search, Search::exhaustive);
        let search = if file.real_time { search.real_time() } else { search };
        if file.replays() { search.replay(file.script().clone()) } else { search.script(file.script().clone()) }
    }

    fn on_tokio(self, program: RunAttempt) -> Outcome {
        if let Err(unsupported) = tokio_host::assumptions::check() {
            return Failure::from(unsupported).into();
        }
        // A saved failure may ask for another host than the search does.
        self.start(&|search| {
            let (host, program) = (search.host.unwrap_or(tokio_host::paused), program.clone());
            Arc::new(move || Box::new(host(program.clone())))
        })
    }

    fn start(self, hosts_for: &dyn Fn(&Search) -> Hosts) -> Outcome {
        let caller = Caller::identify(self.name.clone());
        match self.overrides.clone().map_or_else(Overrides::from_env, Ok) {
            Ok(overrides) => persistence::with_files(&self, &caller, &overrides, &|search| {
                search.make(hosts_for, &caller, &overrides)
            }),
            Err(cause) => misuse(cause).into(),
        }
    }

    /// Makes this one search, or replay, and touches no file.
    fn make(self, hosts_for: &dyn Fn(&Search) -> Hosts, caller: &Caller, overrides: &Overrides) -> Outcome {
        let hosts = hosts_for(&self);
        match self.resolve(caller, overrides).map(|settings| search::search(settings, &hosts)) {
            Ok(Ok(summary)) => Outcome::Passed(summary),
            Ok(Err(counterexample)) => caller.add_token(*counterexample).into(),
            Err(misuse) => Outcome::Failed(misuse),
        }
    }

    /// Applies the overrides, and refuses what cannot work.
    fn resolve(self, caller: &Caller, overrides: &Overrides) -> Result<Settings, Box<Failure>> {
        if tokio::runtime::Handle::try_current().is_ok() {
            let cure = "Each run builds a runtime of its own. Use `#[winddown::test]` in place of `#[tokio::test]`, or call \
                        `winddown::check` from a plain `#[test] fn`.";
            return Err(Box::new(Failure {
                detail: Some(cure.into()),
                ..misuse("a search was started inside a tokio runtime")
            }));
        }
        let mut settings = self.settings;
        settings.seed = overrides.seed.unwrap_or(settings.seed);
        settings.runs = overrides.runs.or(settings.runs);
        settings.threads = overrides.threads.unwrap_or(settings.threads);
        settings.shard = overrides.shard.unwrap_or(settings.shard);
        settings.finds_nearest_pass |= self.is_test && overrides.html.is_some();
        match &overrides.token {
            Some(token) if token.test == caller.digest() => {
                settings.method = Some(replay::method(token.script.clone(), Some(token.story)))
            }
            Some(_) if caller.name.is_none() => {
                eprintln!(
                    "winddown: WINDDOWN_REPLAY belongs to another test, or this one was renamed; searching as usual"
                )
            }
            _ => {}
        }
        match (settings.runs, settings.threads) {
            (Some(0), _) => Err(misuse("a search needs at least 1 run").into()),
            (_, 1..=MOST_THREADS) => Ok(settings),
            (_, threads) => Err(misuse(format!("a search takes 1 to {MOST_THREADS} threads, not {threads}")).into()),
        }
    }
}

fn misuse(message: impl Into<String>) -> Failure {
    Violation::new(Rule::MISUSE, message).into()
}

/// Prints the summary of a pass, or panics with the report.
fn announce(outcome: Outcome) {
    match outcome {
        Outcome::Passed(summary) => {
            println!("winddown: {summary}");
            if !summary.caveats.is_empty() {
                let thread = std::thread::current();
                let line =
                    format!("{} passed, but {}", thread.name().unwrap_or("the test"), summary.caveats.join("; "));
                // The test runner hides what a passing test prints through the macros.
                let _ = std::io::stderr().write_all(format!("winddown: {}\n", Printable(&line)).as_bytes());
            }
        }
        Outcome::Failed(failure) => failure.raise(),
    }
}
