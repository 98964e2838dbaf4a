//! One worker's search, from the first run to its verdict.

use std::sync::atomic::Ordering::Relaxed;

use super::coverage::{Coverage, Covered};
use super::planner::Planner;
use super::runner::Runner;
use super::settings::{Mode, Settings, Shard};
use super::survival::FirstRun;
use super::{census, exhaustive, neighbour, replay, shrink};
use crate::digest::Digest;
use crate::report::{Failure, fingerprint};
use crate::rule::{Rule, Violation};
use crate::world::state::State;

/// How many times a search makes a probe again because a busy machine spoiled it.
const MOST_RETRIES: u32 = 8;

/// A failure, and what tells its story from others.
#[derive(Clone)]
pub(crate) struct Finding {
    pub(crate) failure: Failure,
    pub(crate) story: Digest,
}

impl Finding {
    pub(crate) fn of_run(state: &State) -> Finding {
        Finding { failure: Failure::of_run(state), story: fingerprint(state) }
    }
}

pub(crate) enum Verdict {
    Failed(Box<Finding>),
    Clean(Box<Covered>),
}

impl Verdict {
    /// Gives what one thread would have: the earliest failure, or the sum of the coverage.
    pub(crate) fn merge(self, other: Verdict) -> Verdict {
        match (self, other) {
            (Verdict::Clean(one), Verdict::Clean(other)) => Verdict::Clean(Box::new(one.merge(*other))),
            (Verdict::Failed(one), Verdict::Failed(other)) if other.failure.runs < one.failure.runs => {
                Verdict::Failed(other)
            }
            (Verdict::Failed(failed), _) | (_, Verdict::Failed(failed)) => Verdict::Failed(failed),
        }
    }

    /// Fails a clean search that proved nothing.
    pub(crate) fn conclude(self, settings: &Settings) -> Verdict {
        match self {
            Verdict::Clean(mut covered) => match covered.shortfall(settings) {
                Some(failure) => failure.into(),
                None => Verdict::Clean(covered),
            },
            failed => failed,
        }
    }
}

pub(crate) fn work(runner: &mut Runner<'_>, thread: Shard) -> Verdict {
    let mut seen = None;
    loop {
        let ids = runner.state().names.ids.known();
        let verdict = search(runner, thread);
        if runner.state().names.ids.known() == ids || !runner.settings.mode.restarts() {
            return match (verdict, seen) {
                (Verdict::Clean(_), Some(finding)) => Verdict::Failed(finding),
                (verdict, _) => verdict,
            };
        }
        // Names have turned out to hold random ids, so the runs so far were aimed at events that never came again.
        if let Verdict::Failed(finding) = verdict
            && finding.failure.script.is_some()
        {
            seen = Some(finding);
        }
        runner.state().goals.clear();
        runner.state().caveats.clear();
        runner.post.last_run.store(u64::MAX, Relaxed);
    }
}

fn search(runner: &mut Runner<'_>, thread: Shard) -> Verdict {
    let mut verdict = match &runner.settings.mode {
        Mode::Explore => explore(runner, thread),
        Mode::Exhaustive(deviations) => exhaustive::search(runner, *deviations),
        Mode::Listed(listed) => listed.search(runner),
        #[cfg(feature = "proptest")]
        Mode::Nudged(nudges) => super::nudges::search(runner, nudges),
        Mode::Replay(script) => replay::replay(runner, script, None),
        Mode::Token(token) => replay::replay(runner, &token.script, Some(token.story)),
        Mode::Survey => census::survey(runner),
    };
    if let (Verdict::Failed(finding), true) = (&mut verdict, runner.settings.finds_nearest_pass) {
        neighbour::add(runner, finding);
    }
    verdict
}

fn explore(runner: &mut Runner<'_>, thread: Shard) -> Verdict {
    let (mut planner, mut coverage) = (Planner::new(runner.settings), Coverage::default());
    let (post, mut first, ids) = (runner.post, None, runner.state().names.ids.known());
    let (mut number, mut again, mut retries) = (0, None, 0..MOST_RETRIES);
    while let Some(trial) = again.take().or_else(|| planner.next()) {
        number += 1;
        if number > post.last_run.load(Relaxed) || runner.state().names.ids.known() > ids {
            return Verdict::Clean(Box::new(coverage.named(runner.state())));
        }
        // Every shard makes the runs that others are planned from, so that all plan alike.
        let owned = runner.settings.shard.deal(number - 1).and_then(|run| thread.deal(run)).is_some();
        if !owned && !trial.is_probe() {
            continue;
        }
        post.run.store(number, Relaxed);
        let state = runner.run_tossing((number > 1).then_some(number), &|| trial.plan());
        if !state.violations.is_empty() {
            match investigate(runner, number, trial.is_simplest(), first.as_ref()) {
                Some(finding) => return Verdict::Failed(Box::new(finding)),
                // The rest of the search is planned from the probes.
                None if trial.is_probe() && retries.next().is_some() => (again, number) = (Some(trial), number - 1),
                None => {}
            }
            continue;
        }
        first.get_or_insert_with(|| FirstRun::of(state));
        coverage.add(state, owned);
        planner.learn(&trial, state);
    }
    let mut covered = coverage.named(runner.state());
    (covered.summary.moments_swept, covered.summary.moments) = planner.swept();
    match first.and_then(|first| first.outlived(runner, Some(&coverage))) {
        Some(sign) => covered.failure(Violation::new(Rule::STATE_SURVIVES, sign)).into(),
        None => Verdict::Clean(Box::new(covered)),
    }
}

/// Confirms and shrinks the failure of the latest run. Gives `None` if a busy machine explains it.
pub(crate) fn investigate(
    runner: &mut Runner<'_>,
    number: u64,
    is_simplest: bool,
    first: Option<&FirstRun>,
) -> Option<Finding> {
    let post = runner.post;
    let mut case = shrink::Case::open(runner, number, is_simplest);
    let survival = first.and_then(|first| first.outlived(runner, None));
    if survival.is_none() && !case.confirm(runner) {
        let Failure { rule, message, .. } = case.close().failure;
        let note = format!("run {number} failed ({rule}: {message}), but reruns blame that on a busy machine");
        runner.state().caveats.push(note);
        *crate::sync::lock(&post.found) = None;
        return None;
    }
    post.last_run.fetch_min(number, Relaxed);
    if survival.is_none() {
        case.shrink(runner);
    }
    let mut finding = case.close();
    if let Some(sign) = survival.filter(|_| finding.failure.rule != Rule::STATE_SURVIVES) {
        finding.failure.notes.push(format!("{}: {sign}. {}", Rule::STATE_SURVIVES, Rule::STATE_SURVIVES.hint()));
    }
    Some(finding)
}
