//! Hands the runs of one command to the engine.

use std::collections::BTreeSet;
use std::io;
use std::num::NonZero;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use winddown_harness::{Expectation, Outcome, Rule, Search, Violation};

use super::evidence::{Evidence, Need};
use super::output::Printed;
use super::process::Session;
use super::subject::Subject;
use super::{conclusion, fakes, orderings, output, run};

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
    pub evidence: winddown_harness::fake::Shared<Evidence>,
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
        let (calm_stop, evidence, one_at_a_time) = Default::default();
        let shared = Shared { subject, session, expectation, lines, calm_stop, evidence, one_at_a_time };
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

    /// A breach of [`Rule::MISUSE`] or [`Rule::VACUOUS`] is a reason why the command could not be tested.
    pub fn run(&self, search: Search) -> Outcome {
        let needs = |need| self.0.evidence.lock().needs.contains(&need);
        let mut outcome = self.drive(search.clone());
        if needs(Need::Solitude) {
            outcome = self.drive(search.clone());
        }
        if needs(Need::WarmUp) {
            let warm = self.drive(search.clone());
            // A server that never warms up is no reason to forget a failure.
            outcome =
                if is_vacuous(&warm) && outcome.failure().is_some() && !is_vacuous(&outcome) { outcome } else { warm };
        }
        if outcome.failure().is_none() && needs(Need::CalmRun) {
            let calm = self.drive(Search::new().name("calm stop").orderings(|_| Vec::new()));
            outcome = if calm.failure().is_none() { self.drive(search.clone()) } else { calm };
        }
        if outcome.failure().is_none() && needs(Need::RealPolls) {
            outcome = self.drive(search);
        }
        conclusion::conclude(&self.0.subject, &self.0.evidence.lock(), outcome)
    }

    fn drive(&self, search: Search) -> Outcome {
        let mut outcome = self.make_runs(search);
        if let Outcome::Failed(failure) = &mut outcome {
            conclusion::lead_with_early_failure(failure);
            if failure.rule == Rule::VACUOUS
                && failure.recurrence.is_some_and(|alone| alone.recurred == 0)
                && !self.0.subject.shares_state()
            {
                self.0.evidence.lock().needs.insert(Need::Solitude);
            }
        }
        outcome
    }

    fn make_runs(&self, search: Search) -> Outcome {
        let shared = self.0.clone();
        let provides = shared.evidence.lock().needs.clone();
        // A run has limits of its own, and says which one it met.
        search.real_time().blocked_after(Duration::MAX).drive(move |driver| {
            // `WINDDOWN_THREADS` may have overruled the number of threads.
            let turn = || shared.one_at_a_time.lock().unwrap_or_else(PoisonError::into_inner);
            let _turn = (shared.subject.shares_state() || provides.contains(&Need::Solitude)).then(turn);
            if let Err(error) = run::once(&shared, driver, &provides) {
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

pub fn is_vacuous(outcome: &Outcome) -> bool {
    outcome.failure().is_some_and(|failure| failure.rule == Rule::VACUOUS)
}
