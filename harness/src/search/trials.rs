//! The one loop of every search: ask the proposer for a plan, run it, and look into a failure.

use std::sync::atomic::Ordering::Relaxed;

use super::confirm::Investigation;
use super::coverage::Coverage;
use super::leaked_state::FirstRun;
use super::proposers::{OnFailure, Proposer, Trial};
use super::runner::Runner;
use super::verdict::{Counterexample, Verdict};
use super::{nearest_pass, shrink};
use crate::model::{Recording, Rule, Violation, lock};
use crate::report::Failure;

/// How many times a search makes a run again because a busy machine spoiled it.
const MOST_RETRIES: u32 = 8;

/// The whole search of worker number `index`.
pub(super) fn run_worker(runner: &mut Runner<'_>, proposer: Box<dyn Proposer>, index: usize) -> Verdict {
    let mut verdict = run_trials(runner, proposer);
    // Names have turned out to hold random ids, so the runs so far were aimed at events that never came again.
    while runner.forget_runs_with_random_ids() {
        let proposer = runner.settings.method().proposers(runner.settings, &runner.profile).swap_remove(index);
        verdict = match (verdict, run_trials(runner, proposer)) {
            (Verdict::Failed(seen), Verdict::Clean(_)) if seen.failure.script.is_some() => Verdict::Failed(seen),
            (_, again) => again,
        };
    }
    if let (Verdict::Failed(found), true) = (&mut verdict, runner.settings.finds_nearest_pass) {
        nearest_pass::add(runner, found);
    }
    verdict
}

fn run_trials(runner: &mut Runner<'_>, mut proposer: Box<dyn Proposer>) -> Verdict {
    let mut coverage = Coverage::new(&runner.profile);
    let (mut first_run, mut fallback, mut retry, mut retries_left) = (None, None, None, MOST_RETRIES);
    while let Some(trial) = retry.take().or_else(|| proposer.next(&mut runner.context.names)) {
        let beside_others = runner.team.share_machine();
        if !runner.team.needs(trial.number) || runner.ids.has_found {
            return Verdict::Clean(Box::new(coverage.with(runner)));
        }
        runner.status.run.store(trial.number, Relaxed);
        let run = runner.run(&trial.plan);
        drop(beside_others);

        let annotated = |mut found: Counterexample| {
            proposer.annotate(&mut found.failure, &run);
            Box::new(found)
        };
        match run.failed().then(|| proposer.on_failure(&run)) {
            None => {
                coverage.add(&run, trial.counts);
                first_run = first_run.or_else(|| trial.is_baseline.then(|| FirstRun::of(&run)));
            }
            Some(OnFailure::Ignore) => {}
            Some(OnFailure::KeepLooking) => {
                fallback = fallback.or_else(|| Some(annotated(Counterexample::of(&run, trial.number))))
            }
            Some(reaction) => match investigate(runner, &trial, &run, reaction, first_run.as_ref()) {
                Some(found) => return Verdict::Failed(annotated(found)),
                None if retries_left == 0 => {}
                None => {
                    (retry, retries_left) = (Some(trial), retries_left - 1);
                    continue;
                }
            },
        }
        proposer.learn(&run);
    }
    if let Some(found) = fallback {
        return Verdict::Failed(found);
    }
    let mut coverage = coverage.with(runner);
    let leak = |coverage: &Coverage| {
        first_run?.sign_of_leak(runner, Some(coverage)).map(|sign| Violation::new(Rule::STATE_SURVIVES, sign))
    };
    match proposer.conclude(&mut coverage).err().or_else(|| leak(&coverage)) {
        Some(violation) => Verdict::Failed(coverage.failure(violation).into()),
        None => Verdict::Clean(Box::new(coverage)),
    }
}

/// Confirms and shrinks the failure of `run`. Gives `None` if a busy machine explains it, or an earlier run has failed.
fn investigate(
    runner: &mut Runner<'_>,
    trial: &Trial,
    run: &Recording,
    reaction: OnFailure,
    first_run: Option<&FirstRun>,
) -> Option<Counterexample> {
    let _alone = runner.team.take_machine(&runner.profile);
    if !runner.team.needs(trial.number) {
        return None;
    }
    let mut case = Investigation::open(runner, trial, run, reaction);
    // Reruns would only show the state that has leaked.
    let leak = first_run.and_then(|first| first.sign_of_leak(runner, None));
    if leak.is_none() && !case.confirm(runner) {
        let Failure { rule, message, .. } = case.best().failure;
        runner.caveat(format!(
            "run {} failed ({rule}: {message}), but reruns blame that on a busy machine",
            trial.number
        ));
        *lock(&runner.status.best) = None;
        return None;
    }
    runner.team.end_after(trial.number);
    if leak.is_none() && reaction == OnFailure::Shrink {
        shrink::shrink(&mut case, runner);
    }
    let mut found = case.best();
    if let Some(sign) = leak.filter(|_| found.failure.rule != Rule::STATE_SURVIVES) {
        found.failure.notes.push(format!("{}: {sign}. {}", Rule::STATE_SURVIVES, Rule::STATE_SURVIVES.hint()));
    }
    Some(found)
}
