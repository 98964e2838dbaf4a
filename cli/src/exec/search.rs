//! Hands the runs of one command to the engine.

use std::io;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use winddown_harness::{Expectation, Outcome, Rule, Search, Violation};

use super::output::Printed;
use super::process::Session;
use super::subject::Subject;
use super::{fakes, orderings, output, run, stand_in};

/// A run spends about half its time waiting for the program's own timers.
const RUNS_PER_CORE: usize = 2;
const MOST_AT_ONCE: usize = 8;

/// A command that is ready to be searched.
pub struct Exec(Arc<Shared>);

/// What the runs of one command share.
pub(super) struct Shared {
    pub subject: Subject,
    pub session: Session,
    pub expectations: Vec<Expectation>,
    /// The texts that make a line of output an event.
    pub patterns: Vec<String>,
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
    pub fn new(subject: Subject) -> io::Result<Exec> {
        fakes::check(&subject)?;
        let session = Session::open()?;
        if subject.child.is_some() {
            stand_in::install(session.folder())?;
        }
        let mut patterns = subject.expect_lines.clone();
        let lines = Expectation::Sequence(patterns.iter().map(|text| output::event_name(text)).collect());
        let expectations = if patterns.is_empty() { Vec::new() } else { vec![lines] };
        patterns.sort();
        patterns.dedup();
        let (calm_stop, verdict_needs_calm_stop, verdict_needs_polls, one_at_a_time) = Default::default();
        let shared = Shared {
            subject,
            session,
            expectations,
            patterns,
            calm_stop,
            verdict_needs_calm_stop,
            verdict_needs_polls,
            one_at_a_time,
        };
        Ok(Exec(Arc::new(shared)))
    }

    /// Makes `search` try each distinct step of a calm run.
    pub fn sweep(&self, search: Search) -> Search {
        let subject = self.0.subject.clone();
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = if subject.shares_state() { 1 } else { MOST_AT_ONCE.min(cores * RUNS_PER_CORE) };
        search.threads(threads).orderings(move |calm| orderings::list(&subject, calm))
    }

    /// An error is a reason why the command could not be tested.
    pub fn run(&self, search: Search) -> io::Result<Outcome> {
        let mut outcome = self.drive(search.clone());
        if outcome.failure().is_none() && self.0.verdict_needs_calm_stop.load(Relaxed) {
            let calm = self.drive(Search::new().name("calm stop").orderings(|_| Vec::new()));
            outcome = if calm.failure().is_none() { self.drive(search.clone()) } else { calm };
        }
        if outcome.failure().is_none() && self.0.verdict_needs_polls.load(Relaxed) {
            outcome = self.drive(search);
        }
        match &mut outcome {
            Outcome::Failed(failure) if failure.rule == Rule::MISUSE => {
                let detail = failure.detail.iter().map(|detail| format!("\n{detail}"));
                return Err(io::Error::other(failure.message.clone() + &detail.collect::<String>()));
            }
            Outcome::Failed(_) => {}
            Outcome::Passed(summary) => fakes::qualify(&self.0.subject, summary),
        }
        Ok(outcome)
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
