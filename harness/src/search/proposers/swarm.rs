//! Swarm testing (Groce et al., 2012): each run first draws a style.
//!
//! A bug that needs one kind of step to be slow every time would hardly come up if each step were drawn alone.

use fastrand::Rng;

use crate::model::{ChoiceInfo, Digest, Key, Millis, Picks, Situation, StepInfo, Strategy, Timing};

/// More picked steps than this at once would make a boundary cost more than a poll.
pub(super) const MOST_PICKED: usize = 16;

#[derive(Clone)]
pub(super) struct Swarm {
    rng: Rng,
    style: Digest,
    /// One step in this many departs from the baseline run.
    rarity: u32,
    /// Steps are released between polls, each with one chance in this many at a boundary.
    odds: Option<u32>,
    open: usize,
}

impl Swarm {
    pub(super) fn new(seed: u64) -> Swarm {
        let mut rng = Rng::with_seed(seed);
        let rarity = [1, 1, 2, 5][rng.usize(..4)];
        let odds = [None, None, Some(2), Some(6)][rng.usize(..4)];
        Swarm { style: Digest(rng.u64(..)), rng, rarity, odds, open: 0 }
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }
}

impl Strategy for Swarm {
    fn timing(&mut self, step: &StepInfo, situation: Situation) -> Timing {
        let habit = self.style.with(step.name).with(situation.stopped as u64).short() % 8;
        if step.key == Key::STOP || habit == 0 || (habit > 1 && !self.one_in(self.rarity)) {
            return step.baseline_timing();
        }
        if habit == 1 || (step.is_optional() && self.one_in(2)) {
            return Timing::Latest;
        }
        if self.odds.is_some() && self.open < MOST_PICKED && (step.earliest == step.latest || self.one_in(2)) {
            self.open += 1;
            return Timing::Picked;
        }
        let from = step.earliest.max(situation.now);
        match self.rng.u8(..4) {
            _ if step.is_optional() => Timing::At(from + any_scale(&mut self.rng, 60_000)),
            _ if from >= step.latest => Timing::Latest,
            0 => Timing::Latest,
            1 => Timing::At(from + any_scale(&mut self.rng, step.latest - from)),
            _ => Timing::At(self.rng.u64(from..=step.latest)),
        }
    }

    fn picks(&self) -> Picks {
        if self.odds.is_some() { Picks::Always } else { Picks::Never }
    }

    fn pick(&mut self, open: &[StepInfo], _situation: Situation) -> Option<usize> {
        self.open = open.len();
        let index = self.rng.usize(..open.len() + self.odds? as usize - 1);
        self.open -= (index < open.len()) as usize;
        (index < open.len()).then_some(index)
    }

    fn choose(&mut self, ChoiceInfo { name, options, is_fault, .. }: ChoiceInfo) -> usize {
        let habit = self.style.with(name).short() % 4;
        match is_fault {
            false => self.rng.usize(..options),
            // Faults stay well below every time, or no retry loop would end.
            true if habit >= 2 && self.one_in(if habit == 2 { 3 } else { 10 }) => self.rng.usize(1..options),
            true => 0,
        }
    }
}

/// A time up to `most` for which 1 ms is as likely an order of magnitude as 1 s.
pub(super) fn any_scale(rng: &mut Rng, most: Millis) -> Millis {
    let bits = rng.u32(..=most.ilog2() + 1);
    rng.u64(..1 << bits).min(most)
}
