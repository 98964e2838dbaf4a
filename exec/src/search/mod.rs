//! Hands the runs of one command to the engine.

mod conclusion;
mod orderings;

use std::io;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::{Arc, PoisonError};

pub use orderings::{SECOND_SIGNAL, Sweep};
use winddown_harness::internal::{Expectation, SearchExt};
use winddown_harness::{Outcome, Rule, Search, Violation};

use crate::fakes;
use crate::host::Programs;
use crate::process::Session;
use crate::settings::Subject;
use crate::state::output::event_name;
use crate::state::{Exec, Lines, Need, Run};

/// A run spends about half its time waiting for the program's own timers.
const RUNS_PER_CORE: usize = 2;
const MOST_AT_ONCE: usize = 8;

pub fn prepare(subject: Subject, mut lines: Lines) -> io::Result<Arc<Exec>> {
    fakes::check(&subject)?;
    lines.patterns.extend(subject.expect_lines.iter().cloned());
    let (baseline_stop, observed, one_at_a_time) = Default::default();
    Ok(Arc::new(Exec { subject, session: Session::open()?, lines, baseline_stop, observed, one_at_a_time }))
}

/// A breach of [`Rule::MISUSE`] or [`Rule::VACUOUS`] is a reason why the command could not be tested.
pub fn run(exec: &Arc<Exec>, search: Search, sweep: Sweep) -> Outcome {
    let subject = exec.subject.clone();
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let threads = if subject.shares_state() { 1 } else { MOST_AT_ONCE.min(cores * RUNS_PER_CORE) };
    let search = search.threads(threads).listed(move |baseline| orderings::list(&subject, sweep, baseline));

    let needs = |need| exec.observed.lock().needs.contains(&need);
    let attempt = || make_runs(exec, search.clone());
    let mut outcome = attempt();
    if needs(Need::OneAtATime) {
        outcome = attempt();
    }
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
    let (shared, provides) = (exec.clone(), exec.observed.lock().needs.clone());
    let lines: Vec<String> = exec.subject.expect_lines.iter().map(|text| event_name(text)).collect();
    let search = if lines.is_empty() { search } else { search.expecting(Expectation::Sequence(lines)) };
    let make = move |controls| make_run(&Rc::new(Run::new(controls, shared.clone(), provides.clone())));
    let mut outcome = search.run_on(move || Programs(make.clone()));
    if let Outcome::Failed(failure) = &mut outcome {
        conclusion::lead_with_early_failure(failure);
        if failure.rule == Rule::VACUOUS
            && failure.recurrence.is_some_and(|alone| alone.recurred == 0)
            && !exec.subject.shares_state()
        {
            exec.observed.lock().needs.insert(Need::OneAtATime);
        }
    }
    outcome
}

fn make_run(run: &Rc<Run>) {
    // `WINDDOWN_THREADS` may have overruled the number of threads.
    let lock = || run.exec.one_at_a_time.lock().unwrap_or_else(PoisonError::into_inner);
    let _alone = (run.exec.subject.shares_state() || run.provides.contains(&Need::OneAtATime)).then(lock);
    if let Err(error) = crate::run::once(run) {
        let text = error.to_string();
        let violation = |message| Violation::new(Rule::MISUSE.binding_leftovers(), message);
        run.world().fail(match text.split_once('\n') {
            Some((message, detail)) => violation(message).detail(detail),
            None => violation(&text),
        });
    }
}

/// Whether the search ran, and tested nothing.
pub fn is_vacuous(outcome: &Outcome) -> bool {
    outcome.failure().is_some_and(|failure| failure.rule == Rule::VACUOUS)
}
