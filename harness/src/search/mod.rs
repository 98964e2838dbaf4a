//! The search: which runs to make, and what to do with one that fails.

mod census;
mod coverage;
mod exhaustive;
mod explore;
mod fixture;
mod keeping;
mod lateness;
mod listed;
mod moments;
mod neighbour;
#[cfg(feature = "proptest")]
pub(crate) mod nudges;
mod overrides;
mod planner;
mod random;
mod replay;
mod rhythm;
mod runner;
mod sampling;
mod settings;
mod shrink;
mod survival;
mod watchdog;

use std::future::Future;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::checks::Expectation;
use crate::report::{Entry, Failure, Outcome, Printable};
use crate::rule::{Rule, Violation};
use crate::runtime::{Host, host};
use crate::script::Script;
use crate::world::Driver;
pub use census::Census;
pub use fixture::Fixture;
pub(crate) use keeping::test_target;
pub use overrides::{Failures, Overrides};
pub use replay::test_command;
use settings::{Mode, Settings};
pub use settings::{ParseShardError, Shard};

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

    /// Makes only the run that `script` describes, with everything that it does not name left calm.
    ///
    /// If the program tosses coins of its own, the run is retried until it fails, a bounded number of times. If it
    /// never follows the lines before [`Script::if_possible`], the outcome is [`Rule::SCRIPT_MISSED`](crate::Rule).
    pub fn replay(mut self, script: Script) -> Search {
        self.settings.mode = Mode::Replay(script);
        self
    }

    /// Tries every order with at most `deviations` departures from the calm run, with the stop request at every
    /// boundary of each. For small tests: the number of runs grows very fast.
    ///
    /// The search fails if it cannot finish within [`Search::runs`], by default a million.
    pub fn exhaustive(mut self, deviations: u32) -> Search {
        self.settings.mode = Mode::Exhaustive(deviations);
        self
    }

    /// Makes one calm run, and then one for each script that `list` derives from its story, up to [`Search::runs`],
    /// by default 40. For a driver whose runs cost seconds, and that knows which orderings matter.
    ///
    /// A failure is not shrunk. It is rerun with no other run beside it, to say whether it recurs.
    ///
    /// This takes the place of the default search only: a [`Search::replay`] stays one.
    #[doc(hidden)]
    pub fn orderings(mut self, list: impl Fn(&[Entry]) -> Vec<Script> + Send + Sync + 'static) -> Search {
        if let Mode::Explore = self.settings.mode {
            self.settings.mode = Mode::Listed(listed::Listed::new(Arc::new(list)));
        }
        self
    }

    /// Runs on the real clock with real sockets, for code that talks to a real server. The default is then 40 runs.
    pub fn real_time(mut self) -> Search {
        self.settings.real_time = true;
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

    /// Holds every run to `expectation`, as if the test body began by stating it.
    #[doc(hidden)]
    pub fn expect(mut self, expectation: Expectation) -> Search {
        self.settings.expectations.push(expectation);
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

    /// Takes these in place of the `WINDDOWN_` variables.
    #[doc(hidden)]
    pub fn overrides(mut self, overrides: Overrides) -> Search {
        self.overrides = Some(overrides);
        self
    }

    /// Tells `census` the names that the runs have.
    #[doc(hidden)]
    pub fn census(mut self, census: &Census) -> Search {
        self.settings.census = Some(census.clone());
        self
    }

    /// Makes runs only to complete `census`. The script and the expectations are dropped, and the outcome means nothing.
    #[doc(hidden)]
    pub fn survey(mut self, census: &Census) -> Search {
        (self.settings.mode, self.settings.script, self.settings.runs) = (Mode::Survey, Script::new(), None);
        self.settings.expectations.clear();
        self.census(census).overrides(Overrides::default())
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
        self.start(Arc::new(move |driver: &Driver, state: &mut Host| host(driver, state, &body)))
    }

    /// Searches with a driver of your own, for a program that is not a tokio future. `execute` makes one run.
    #[doc(hidden)]
    pub fn drive(self, execute: impl Fn(&Driver) + Send + Sync + 'static) -> Outcome {
        self.start(Arc::new(move |driver: &Driver, _: &mut Host| execute(driver)))
    }

    fn start(self, execute: runner::Execute) -> Outcome {
        let caller = replay::Caller::identify(self.name.clone());
        match self.overrides.clone().map_or_else(Overrides::from_env, Ok) {
            Ok(overrides) => keeping::check(self, &caller, &overrides, &execute),
            Err(misuse) => Failure::from(Violation::new(Rule::MISUSE, misuse)).into(),
        }
    }
}

/// Prints the summary of a pass, or panics with the report.
pub(crate) fn announce(outcome: Outcome) {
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
