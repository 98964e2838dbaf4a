//! Deviations from a value that a property test can generate and shrink.
//!
//! A perturbation picks its steps by name and occurrence, not by their place in the run, so it keeps its meaning while
//! the input shrinks and other perturbations are dropped.

use std::sync::Arc;

use super::{Method, Proposer, Reach, Trial};
use crate::model::{
    ChoiceInfo, Deviations, Digest, Key, Millis, Names, Observe, Picks, Plan, Position, Recording, Situation, StepInfo,
    Strategy, Timing,
};
use crate::search::moments::distinct;

const MOST_STOPS: usize = 64;
/// A step that may never happen is moved to within this time.
const HORIZON: Millis = 60_000;
/// Faults come no more often than this from one perturbation, or no retry loop would end.
const MOST_FAULTS: u32 = 3;

/// One departure from the baseline run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Perturbation {
    /// Selects a third of the kinds of step and choice, or with 0 all of them.
    pub(crate) kinds: u8,
    /// Selects one occurrence in each cycle, or with 0 all of them.
    pub(crate) nth: u8,
    /// For a step: its latest time, then between polls, then times in its window. For a choice: the option.
    pub(crate) how: u8,
}

impl Perturbation {
    pub(crate) const CYCLE: u8 = 4;

    fn selects(self, name: u64, key: Key) -> bool {
        let kind = Digest::EMPTY.with(self.kinds as u64).with(name).short();
        (self.kinds == 0 || kind.is_multiple_of(3))
            && (self.nth == 0 || (key.nth - 1) % Perturbation::CYCLE as u32 + 1 == self.nth as u32)
    }
}

#[derive(Clone)]
struct Perturbed {
    perturbations: Vec<Perturbation>,
    /// Steps to release between polls, each with the boundaries that it still lets pass.
    waiting: Vec<(u32, u8)>,
}

impl Perturbed {
    fn find(&self, name: u64, key: Key) -> Option<Perturbation> {
        self.perturbations.iter().copied().find(|perturbation| key != Key::STOP && perturbation.selects(name, key))
    }
}

impl Strategy for Perturbed {
    fn timing(&mut self, step: &StepInfo, situation: Situation) -> Timing {
        let from = step.earliest.max(situation.now);
        match self.find(step.name, step.key).map(|perturbation| perturbation.how) {
            None => step.baseline_timing(),
            Some(how @ 64..128) => {
                self.waiting.retain(|(id, _)| *id != step.id);
                self.waiting.push((step.id, how % 8));
                Timing::Picked
            }
            Some(how @ 128..) if from < step.latest => {
                let span = if step.is_optional() { HORIZON } else { step.latest - from };
                Timing::At(from + on_log_scale(span, (how - 128) as f64 / 127.0))
            }
            Some(_) => Timing::Latest,
        }
    }

    fn picks(&self) -> Picks {
        if self.perturbations.iter().any(|perturbation| (64..128).contains(&perturbation.how)) {
            Picks::Always
        } else {
            Picks::Never
        }
    }

    fn pick(&mut self, open: &[StepInfo], _: Situation) -> Option<usize> {
        open.iter().position(|step| {
            let Some((_, left)) = self.waiting.iter_mut().rev().find(|(id, _)| *id == step.id) else { return false };
            std::mem::replace(left, left.saturating_sub(1)) == 0
        })
    }

    fn choose(&mut self, ChoiceInfo { key: choice, name, options, is_fault }: ChoiceInfo) -> usize {
        let allowed = |perturbation: &Perturbation| !is_fault || choice.nth <= MOST_FAULTS.max(perturbation.nth as u32);
        self.find(name, choice).filter(allowed).map_or(0, |perturbation| 1 + perturbation.how as usize % (options - 1))
    }
}

pub(crate) fn method(perturbations: Vec<Perturbation>) -> Method {
    Method::new(Reach::Few, move |_, _| {
        let strategy = Perturbed { perturbations: perturbations.clone(), waiting: Vec::new() };
        vec![Sweep { strategy, runs: 0, stops: Vec::new() }]
    })
}

/// One observed run, and then one with the stop request at each of its distinct moments.
struct Sweep {
    strategy: Perturbed,
    runs: usize,
    stops: Vec<Position>,
}

impl Proposer for Sweep {
    fn next(&mut self, _: &mut Arc<Names>) -> Option<Trial> {
        let plan = match self.runs {
            0 => Plan { observe: Observe::Everything, ..Plan::under(self.strategy.clone(), Vec::new()) },
            runs => Plan::under(self.strategy.clone(), Deviations::stop_at(*self.stops.get(runs - 1)?).ops()),
        };
        self.runs += 1;
        Some(Trial::new(self.runs as u64, plan))
    }

    fn learn(&mut self, run: &Recording) {
        let groups = distinct(run, |_| true);
        let ranks = 0..groups.iter().map(Vec::len).max().unwrap_or(0);
        let moments = ranks.flat_map(|rank| groups.iter().filter_map(move |group| group.get(rank)));
        self.stops.extend(moments.take(MOST_STOPS).map(|moment| moment.at));
    }
}

/// From 0 to `span`, as `part` goes from 0 to 1.
pub(crate) fn on_log_scale(span: u64, part: f64) -> u64 {
    (((span + 1) as f64).powf(part).round() as u64 - 1).min(span)
}
