//! Hands the runs of one command to the engine.

mod conclusion;
mod host;
mod orderings;

use std::io;
use std::num::NonZero;
use std::sync::Arc;

pub use orderings::{SECOND_SIGNAL, Sweep};
use winddown_harness::internal::{Expectation, SearchExt};
use winddown_harness::{Outcome, Rule, Search};

use self::host::Programs;
use crate::fakes;
use crate::process::Session;
use crate::settings::Subject;
use crate::state::output::event_name;
use crate::state::{Exec, Lines, Need};

/// A run spends about half its time waiting for the program's own timers.
const RUNS_PER_CORE: usize = 2;
const MOST_AT_ONCE: usize = 8;

pub fn prepare(subject: Subject, mut lines: Lines) -> io::Result<Arc<Exec>> {
    fakes::check(&subject)?;
    lines.patterns.extend(subject.expect_lines.iter().cloned());
    let (baseline_stop, observed, turn) = Default::default();
    Ok(Arc::new(Exec { subject, session: Session::open()?, lines, baseline_stop, observed, turn }))
}

/// A breach of [`Rule::MISUSE`] or [`Rule::VACUOUS`] is a reason why the command could not be tested.
pub fn run(exec: &Arc<Exec>, search: Search, sweep: Sweep) -> Outcome {
    let subject = exec.subject.clone();
    let search = search.listed(move |baseline| orderings::list(&subject, sweep, baseline));

    let needs = |need| exec.observed.lock().needs.contains(&need);
    let attempt = || make_runs(exec, search.clone());
    let mut outcome = attempt();
    if needs(Need::WarmUp) {
        let warm = attempt();
        // A server that never warms up is no reason to forget a failure.
        outcome =
            if is_vacuous(&warm) && outcome.failure().is_some() && !is_vacuous(&outcome) { outcome } else { warm };
    }
    if outcome.failure().is_none() && needs(Need::Baseline) {
        let baseline = make_runs(exec, Search::new().name("baseline stop").listed(|_| Vec::new()));
        outcome = if baseline.failure().is_none() { attempt() } else { baseline };
    }
    if outcome.failure().is_none() && needs(Need::RealPolls) {
        outcome = attempt();
    }
    conclusion::conclude(&exec.subject, &exec.observed.lock(), outcome)
}

fn make_runs(exec: &Arc<Exec>, search: Search) -> Outcome {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let threads = if exec.goes_one_at_a_time() { 1 } else { MOST_AT_ONCE.min(cores * RUNS_PER_CORE) };
    let mut runs = search.clone().threads(threads);
    if !exec.subject.expect_lines.is_empty() {
        runs =
            runs.expecting(Expectation::Sequence(exec.subject.expect_lines.iter().map(|it| event_name(it)).collect()));
    }
    let host = Programs { exec: exec.clone(), provides: exec.observed.lock().needs.clone(), tally: Default::default() };
    let tally = host.tally.clone();
    let mut outcome = runs.run_on(move || host.clone());
    let Outcome::Failed(failure) = &mut outcome else { return outcome };
    conclusion::lead_with_early_failure(failure);

    // Copies of a correct program can clash at any point, over a lock file or a fixed port. Reruns are made alone.
    let tally = tally.lock();
    if tally.failed_beside_others == 0 || failure.recurrence.is_none_or(|alone| alone.recurred > 0) {
        return outcome;
    }
    exec.observed.lock().clash = Some(failure.rule);
    let again = make_runs(exec, search);
    if again.failure().is_none() && tally.failed_alone > 0 { outcome } else { again }
}

/// Whether the search ran, and tested nothing.
pub fn is_vacuous(outcome: &Outcome) -> bool {
    outcome.failure().is_some_and(|failure| failure.rule == Rule::VACUOUS)
}
