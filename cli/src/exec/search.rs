//! Hands the runs of one command to the engine.

use std::collections::BTreeSet;
use std::io;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use winddown_harness::{Expectation, Outcome, Rule, Search, Violation};

use super::output::Printed;
use super::process::Session;
use super::subject::Subject;
use super::{fakes, orderings, output, run};

/// A run spends about half its time waiting for the program's own timers.
const RUNS_PER_CORE: usize = 2;
const MOST_AT_ONCE: usize = 8;

/// A command that is ready to be searched.
pub struct Exec(Arc<Shared>);

/// Texts to look for in the output.
#[derive(Default)]
pub struct Lines {
    /// A line that holds one of these is an event.
    pub patterns: BTreeSet<String>,
    /// A script waits for these before it requests the stop.
    pub awaited: BTreeSet<String>,
}

/// What the runs of one command share.
pub(super) struct Shared {
    pub subject: Subject,
    pub session: Session,
    pub expectation: Option<Expectation>,
    pub lines: Lines,
    /// What the program prints during a calm stop with one signal.
    pub calm_stop: OnceLock<Printed>,
    /// A replay sent a second signal, and had no calm stop to compare the output with.
    pub verdict_needs_calm_stop: AtomicBool,
    /// A stop outlasted the grace only if its skipped long polls are counted. The program may have a timer of its
    /// own that the skip got ahead of, so that verdict takes real waiting.
    pub verdict_needs_polls: AtomicBool,
    one_at_a_time: Mutex<()>,
}

impl Exec {
    pub fn new(subject: Subject, mut lines: Lines) -> io::Result<Exec> {
        fakes::check(&subject)?;
        let session = Session::open()?;
        let sequence =
            Expectation::Sequence(subject.expect_lines.iter().map(|text| output::event_name(text)).collect());
        let expectation = (!subject.expect_lines.is_empty()).then_some(sequence);
        lines.patterns.extend(subject.expect_lines.iter().cloned());
        let (calm_stop, verdict_needs_calm_stop, verdict_needs_polls, one_at_a_time) = Default::default();
        let shared = Shared {
            subject,
            session,
            expectation,
            lines,
            calm_stop,
            verdict_needs_calm_stop,
            verdict_needs_polls,
            one_at_a_time,
        };
        Ok(Exec(Arc::new(shared)))
    }

    /// Makes `search` try each distinct step of a calm run, or only each choice if its script `places_stop`.
    pub fn sweep(&self, search: Search, places_stop: bool) -> Search {
        let subject = self.0.subject.clone();
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = if subject.shares_state() { 1 } else { MOST_AT_ONCE.min(cores * RUNS_PER_CORE) };
        search.threads(threads).orderings(move |calm| {
            let scripts = orderings::list(&subject, calm);
            if places_stop { orderings::choices_of(&scripts) } else { scripts }
        })
    }

    /// A breach of [`Rule::MISUSE`] is a reason why the command could not be tested.
    pub fn run(&self, search: Search) -> Outcome {
        let mut outcome = self.drive(search.clone());
        if outcome.failure().is_none() && self.0.verdict_needs_calm_stop.load(Relaxed) {
            let calm = self.drive(Search::new().name("calm stop").orderings(|_| Vec::new()));
            outcome = if calm.failure().is_none() { self.drive(search.clone()) } else { calm };
        }
        if outcome.failure().is_none() && self.0.verdict_needs_polls.load(Relaxed) {
            outcome = self.drive(search);
        }
        if let Outcome::Passed(summary) = &mut outcome {
            fakes::qualify(&self.0.subject, summary);
        }
        outcome
    }

    fn drive(&self, search: Search) -> Outcome {
        let shared = self.0.clone();
        let skips_polls = !shared.verdict_needs_polls.load(Relaxed);
        // A run has limits of its own, and says which one it met.
        search.real_time().blocked_after(Duration::MAX).drive(move |driver| {
            // `WINDDOWN_THREADS` may have overruled the number of threads.
            let turn = || shared.one_at_a_time.lock().unwrap_or_else(PoisonError::into_inner);
            let _turn = shared.subject.shares_state().then(turn);
            if let Err(error) = run::once(&shared, driver, skips_polls) {
                let text = error.to_string();
                let violation = |message| Violation::new(Rule::MISUSE.binding_leftovers(), message);
                driver.world().fail(match text.split_once('\n') {
                    Some((message, detail)) => violation(message).detail(detail),
                    None => violation(&text),
                });
            }
        })
    }
}
