//! Every order within a bound on deviations, by depth-first search over the decisions of each run.
//!
//! This is delay bounding (Emmi, Qadeer and Rakamarić, 2011), except that the stop request and the test's own
//! choices are free. Nothing is pruned as equivalent: the program's shared state is out of sight, so no two polls
//! are known to commute.

use std::sync::Arc;

use super::{Method, Proposer, Reach, Trial, coin_seed};
use crate::model::{
    Branch, ChoiceInfo, Coins, Digest, Key, Names, Picks, Plan, Recording, Rule, Situation, StepInfo, Strategy, Timing,
    Violation,
};
use crate::search::coverage::Coverage;

const MOST_PATHS: u64 = 1_000_000;

pub(crate) fn method(deviations: u32) -> Method {
    Method::new(Reach::Whole, move |settings, profile| {
        let (most, seed, diverged) = (settings.runs.unwrap_or(MOST_PATHS), settings.seed, !profile.repeats);
        vec![Exhaustive { deviations, most, seed, path: Some(Vec::new()), number: 1, first_story: None, diverged }]
    })
}

struct Exhaustive {
    deviations: u32,
    most: u64,
    seed: u64,
    /// The branches that the next run takes first. `None` once every path has been run.
    path: Option<Vec<Branch>>,
    number: u64,
    /// Each path is run twice, since a coin after its last branch would show in no other way.
    first_story: Option<Digest>,
    /// The same branches have given different runs.
    diverged: bool,
}

impl Proposer for Exhaustive {
    fn next(&mut self, _: &mut Arc<Names>) -> Option<Trial> {
        let path = self.path.clone().filter(|_| self.number <= self.most)?;
        let walk = Walk { path, next: 0, deviations_left: self.deviations, held: Vec::new() };
        let is_repeat = self.first_story.is_some();
        let coins = Coins::Enumerated { seed: coin_seed(self.seed, 2 * self.number + is_repeat as u64) };
        let plan = Plan { coins, ..Plan::under(walk, Vec::new()) };
        Some(Trial { number: self.number, plan, counts: is_repeat, is_baseline: self.number == 1 })
    }

    fn learn(&mut self, run: &Recording) {
        let (asked, mut path) = (self.path.take().unwrap_or_default(), run.branches.clone());
        self.diverged |= !path.starts_with(&asked);
        let story = run.fingerprint().with(run.clock.polls);
        let Some(first_story) = self.first_story.take() else {
            (self.path, self.first_story) = (Some(path), Some(story));
            return;
        };
        self.diverged |= story != first_story;
        self.number += 1;
        while let Some(last) = path.pop() {
            if last.taken + 1 < last.options {
                path.push(Branch { taken: last.taken + 1, ..last });
                self.path = Some(path);
                return;
            }
        }
    }

    fn conclude(&self, coverage: &mut Coverage) -> Result<(), Violation> {
        let Exhaustive { deviations, most, .. } = self;
        if self.path.is_some() {
            return Err(Violation::new(
                Rule::UNSUPPORTED,
                format!("the exhaustive search had not finished after {most} runs"),
            )
            .detail("No run failed. Allow fewer deviations, give the test less input, or raise `runs`."));
        }
        coverage.summary.exhaustive = !self.diverged;
        match self.diverged {
            true => coverage.findings.caveats.push(
                "not exhaustive: the same choices gave different runs, so the program tosses coins of its own".into(),
            ),
            false => coverage.summary.notes.push(format!(
                "the bounds: up to {deviations} deviations at this level's scheduling points, with steps and the stop \
                 request at instants when something happens, until the program has gone quiet"
            )),
        }
        Ok(())
    }
}

/// Takes the branches of a path, and then the baseline's.
#[derive(Clone)]
struct Walk {
    path: Vec<Branch>,
    next: usize,
    deviations_left: u32,
    /// Steps that were passed over when they were due. Each has been paid for, and is free from then on.
    held: Vec<u32>,
}

impl Walk {
    fn decide(&mut self, options: usize, offered: Digest) -> usize {
        if options == 1 {
            return 0;
        }
        if self.path.get(self.next).is_none_or(|known| known.offered != offered || known.options != options) {
            self.path.truncate(self.next);
            self.path.push(Branch { taken: 0, options, offered });
        }
        self.next += 1;
        self.path[self.next - 1].taken
    }
}

impl Strategy for Walk {
    fn timing(&mut self, _step: &StepInfo, _situation: Situation) -> Timing {
        Timing::Picked
    }

    fn picks(&self) -> Picks {
        Picks::Always
    }

    fn pick(&mut self, open: &[StepInfo], situation: Situation) -> Option<usize> {
        let is_free = |held: &[u32], step: &StepInfo| step.key == Key::STOP || held.contains(&step.id);
        loop {
            // What the baseline run would release here: a turn at once, and the step due first when every task waits.
            let due =
                |step: &StepInfo| !is_free(&self.held, step) && !step.is_optional() && (step.is_turn || situation.idle);
            let baseline = (0..open.len())
                .filter(|&index| due(&open[index]))
                .min_by_key(|&index| (!open[index].is_turn, open[index].earliest, open[index].id));
            let affordable = |index: &usize| is_free(&self.held, &open[*index]) || self.deviations_left > 0;
            // Each of the others was on offer when this boundary first came up.
            let candidates = if situation.is_repeat { 0..0 } else { 0..open.len() };
            let others: Vec<usize> = candidates.filter(|index| Some(*index) != baseline).filter(affordable).collect();
            let may_hold = baseline.is_some() && self.deviations_left > 0;
            let offered =
                open.iter().fold(Digest::EMPTY.with(situation.now), |digest, step| digest.with(step.key.kind.0 as u64));
            let taken = self.decide(1 + others.len() + may_hold as usize, offered);
            if taken == 0 {
                return baseline;
            }
            if let Some(&other) = others.get(taken - 1) {
                self.deviations_left -= !is_free(&self.held, &open[other]) as u32;
                return Some(other);
            }
            self.deviations_left -= 1;
            self.held.extend(baseline.map(|index| open[index].id));
        }
    }

    fn choose(&mut self, ChoiceInfo { name, options, is_fault, .. }: ChoiceInfo) -> usize {
        let options = if is_fault && self.deviations_left == 0 { 1 } else { options };
        let taken = self.decide(options, Digest::EMPTY.with(name));
        self.deviations_left -= (is_fault && taken > 0) as u32;
        taken
    }

    fn branches(&self) -> Vec<Branch> {
        self.path[..self.next].to_vec()
    }
}
