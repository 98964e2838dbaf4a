//! Random orders, for bugs that need more deviations than the planner reaches.
//!
//! Each run first draws a style, as in swarm testing (Groce et al., 2012): a bug that needs one kind of step to be
//! slow every time would hardly come up if each step were drawn alone.

use fastrand::Rng;

use crate::digest::Digest;
use crate::time::Millis;
use crate::world::names::Key;
use crate::world::observe::Moment;
use crate::world::strategy::{Asks, Fork, Offer, Scene, Strategy, Timing};
use crate::world::tape::Position;

/// More asked steps than this at once would make a boundary cost more than a poll.
pub(super) const MOST_ASKED: usize = 16;

pub(super) struct Random {
    rng: Rng,
    style: Digest,
    /// One step in this many departs from the calm run.
    rarity: u32,
    /// Steps are released between polls, each with one chance in this many at a boundary.
    patience: Option<u32>,
    open: usize,
}

impl Random {
    pub(super) fn new(seed: u64) -> Random {
        let mut rng = Rng::with_seed(seed);
        let rarity = [1, 1, 2, 5][rng.usize(..4)];
        let patience = [None, None, Some(2), Some(6)][rng.usize(..4)];
        Random { style: Digest(rng.u64(..)), rng, rarity, patience, open: 0 }
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }
}

impl Strategy for Random {
    fn timing(&mut self, step: &Offer, scene: Scene) -> Timing {
        let habit = self.style.with(step.name).with(scene.stopped as u64).short() % 8;
        if step.key == Key::STOP || habit == 0 || (habit > 1 && !self.one_in(self.rarity)) {
            return step.calm_timing();
        }
        if habit == 1 || (step.is_optional() && self.one_in(2)) {
            return Timing::Latest;
        }
        if self.patience.is_some() && self.open < MOST_ASKED && (step.earliest == step.latest || self.one_in(2)) {
            self.open += 1;
            return Timing::Asked;
        }
        let from = step.earliest.max(scene.now);
        match self.rng.u8(..4) {
            _ if step.is_optional() => Timing::At(from + any_scale(&mut self.rng, 60_000)),
            _ if from >= step.latest => Timing::Latest,
            0 => Timing::Latest,
            1 => Timing::At(from + any_scale(&mut self.rng, step.latest - from)),
            _ => Timing::At(self.rng.u64(from..=step.latest)),
        }
    }

    fn asks(&self) -> Asks {
        if self.patience.is_some() { Asks::Always } else { Asks::Never }
    }

    fn pick(&mut self, open: &[Offer], _scene: Scene) -> Option<usize> {
        self.open = open.len();
        let index = self.rng.usize(..open.len() + self.patience? as usize - 1);
        self.open -= (index < open.len()) as usize;
        (index < open.len()).then_some(index)
    }

    fn choose(&mut self, Fork { name, options, is_fault, .. }: Fork) -> usize {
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
fn any_scale(rng: &mut Rng, most: Millis) -> Millis {
    let bits = rng.u32(..=most.ilog2() + 1);
    rng.u64(..1 << bits).min(most)
}

#[derive(Clone, Copy)]
pub(super) struct Stop {
    pub(super) at: Position,
    pub(super) beat: u64,
    pub(super) patient: bool,
}

/// Where random runs land the stop request: each kind of moment equally often, however rare in the run.
#[derive(Default)]
pub(super) struct StopPool(Vec<Vec<Stop>>);

impl StopPool {
    pub(super) fn add(&mut self, groups: &[Vec<Moment>], patient: bool) {
        let stops = |group: &Vec<Moment>| -> Vec<Stop> {
            group.iter().map(|moment| Stop { at: moment.at, beat: moment.beat, patient }).collect()
        };
        match patient {
            // The quiet tail of a run counts as one kind.
            true => self.0.push(groups.iter().flat_map(stops).collect()),
            false => self.0.extend(groups.iter().map(stops)),
        }
        // A real program spends nearly all of its time waiting, so those moments count twice.
        self.0.extend(groups.iter().filter(|group| !patient && group[0].at.polls.is_none()).map(stops));
        self.0.retain(|group| !group.is_empty());
    }

    pub(super) fn draw(&self, rng: &mut Rng, real_time: bool) -> Option<Stop> {
        let group = rng.choice(&self.0)?;
        let mut stop = *rng.choice(group)?;
        match rng.u8(..8) {
            0 => stop.at.polls = Some(rng.u32(..4)),
            1 => stop.at.after += any_scale(rng, if real_time { 100 } else { 10_000 }),
            2 if stop.at.after > 0 => stop.at.after -= any_scale(rng, stop.at.after),
            _ => {}
        }
        Some(stop)
    }
}
