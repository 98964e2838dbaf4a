//! Every order within a bound on deviations, by depth-first search over the decisions of each run.
//!
//! This is delay bounding (Emmi, Qadeer and Rakamarić, 2011), except that the stop request and the test's own
//! choices are free. Nothing is pruned as equivalent: the program's shared state is out of sight, so no two polls
//! are known to commute.

use super::coverage::Coverage;
use super::explore::{Verdict, investigate};
use super::runner::Runner;
use super::survival::FirstRun;
use crate::digest::Digest;
use crate::report::fingerprint;
use crate::rule::{Rule, Violation};
use crate::sync::Shared;
use crate::world::names::Key;
use crate::world::plan::Plan;
use crate::world::strategy::{Asks, Fork, Offer, Scene, Strategy, Timing};

const MOST_RUNS: u64 = 1_000_000;

/// One decision of a run. Option 0 is the calm one.
#[derive(Clone, Copy)]
struct Decision {
    taken: usize,
    options: usize,
    /// What was on offer. A rerun that is offered something else has met a coin that is not ours.
    offered: Digest,
}

#[derive(Default)]
struct Path {
    decisions: Vec<Decision>,
    next: usize,
    diverged: bool,
}

impl Path {
    fn decide(&mut self, options: usize, offered: Digest) -> usize {
        if options == 1 {
            return 0;
        }
        if self.decisions.get(self.next).is_some_and(|known| known.offered != offered || known.options != options) {
            self.diverged = true;
            self.decisions.truncate(self.next);
        }
        if self.next == self.decisions.len() {
            self.decisions.push(Decision { taken: 0, options, offered });
        }
        self.next += 1;
        self.decisions[self.next - 1].taken
    }

    /// Moves on to the next path, if there is one.
    fn advance(&mut self) -> bool {
        self.diverged |= self.next < self.decisions.len();
        self.decisions.truncate(self.next);
        while let Some(last) = self.decisions.last_mut() {
            last.taken += 1;
            if last.taken < last.options {
                return true;
            }
            self.decisions.pop();
        }
        false
    }
}

struct Walk {
    path: Shared<Path>,
    deviations_left: u32,
    /// Steps that were passed over when they were due. Each has been paid for, and is free from then on.
    held: Vec<u32>,
}

impl Strategy for Walk {
    fn timing(&mut self, _step: &Offer, _scene: Scene) -> Timing {
        Timing::Asked
    }

    fn asks(&self) -> Asks {
        Asks::Always
    }

    fn pick(&mut self, open: &[Offer], scene: Scene) -> Option<usize> {
        let is_free = |held: &[u32], step: &Offer| step.key == Key::STOP || held.contains(&step.id);
        loop {
            // What a calm run would release here: a turn at once, and the step due first when every task waits.
            let due = |step: &Offer| !is_free(&self.held, step) && !step.is_optional() && (step.is_turn || scene.idle);
            let calm = (0..open.len())
                .filter(|&index| due(&open[index]))
                .min_by_key(|&index| (!open[index].is_turn, open[index].earliest, open[index].id));
            let affordable = |index: &usize| is_free(&self.held, &open[*index]) || self.deviations_left > 0;
            // Each of the others was on offer when this boundary first came up.
            let candidates = if scene.is_repeat { 0..0 } else { 0..open.len() };
            let others: Vec<usize> = candidates.filter(|index| Some(*index) != calm).filter(affordable).collect();
            let may_hold = calm.is_some() && self.deviations_left > 0;
            let offered =
                open.iter().fold(Digest::EMPTY.with(scene.now), |digest, step| digest.with(step.key.kind.0 as u64));
            let taken = self.path.lock().decide(1 + others.len() + may_hold as usize, offered);
            if taken == 0 {
                return calm;
            }
            if let Some(&other) = others.get(taken - 1) {
                self.deviations_left -= !is_free(&self.held, &open[other]) as u32;
                return Some(other);
            }
            self.deviations_left -= 1;
            self.held.extend(calm.map(|index| open[index].id));
        }
    }

    fn choose(&mut self, Fork { name, options, is_fault, .. }: Fork) -> usize {
        let options = if is_fault && self.deviations_left == 0 { 1 } else { options };
        let taken = self.path.lock().decide(options, Digest::EMPTY.with(name));
        self.deviations_left -= (is_fault && taken > 0) as u32;
        taken
    }
}

pub(super) fn search(runner: &mut Runner<'_>, deviations: u32) -> Verdict {
    let (path, mut coverage) = (Shared::<Path>::default(), Coverage::default());
    let plan = || {
        path.lock().next = 0;
        let walk = Walk { path: path.clone(), deviations_left: deviations, held: Vec::new() };
        Plan { strategy: Box::new(walk), ..Plan::following(Vec::new()) }
    };
    let (most, mut first) = (runner.settings.runs.unwrap_or(MOST_RUNS), None);
    for number in 1..=most {
        // Each path is run twice, since a coin after its last decision would show in no other way.
        let mut stories = [Digest::EMPTY; 2];
        for (round, story) in (2 * number..).zip(&mut stories) {
            let state = runner.run_tossing(Some(round), &plan);
            *story = fingerprint(state).with(state.run.polls);
            if !state.violations.is_empty()
                && let Some(finding) = investigate(runner, number, false, first.as_ref())
            {
                return Verdict::Failed(Box::new(finding));
            }
            first.get_or_insert_with(|| FirstRun::of(runner.state()));
        }
        coverage.add(runner.state(), true);
        let mut walked = path.lock();
        walked.diverged |= stories[0] != stories[1];
        if walked.advance() {
            continue;
        }
        let diverged = walked.diverged || runner.settings.real_time;
        let mut covered = coverage.named(runner.state());
        if let Some(sign) = first.and_then(|first| first.outlived(runner, Some(&coverage))) {
            return covered.failure(Violation::new(Rule::STATE_SURVIVES, sign)).into();
        }
        covered.summary.exhaustive = !diverged;
        match diverged {
            true => covered.summary.caveats.push(
                "not exhaustive: the same choices gave different runs, so the program tosses coins of its own".into(),
            ),
            false => covered.summary.notes.push(format!(
                "the bounds: up to {deviations} deviations at this level's scheduling points, with steps and the stop \
                 request at instants when something happens, until the program has gone quiet"
            )),
        }
        return Verdict::Clean(Box::new(covered));
    }
    let unfinished =
        Violation::new(Rule::UNSUPPORTED, format!("the exhaustive search had not finished after {most} runs"));
    let cure = "No run failed. Allow fewer deviations, give the test less input, or raise `runs`.";
    coverage.named(runner.state()).failure(unfinished.detail(cure)).into()
}
