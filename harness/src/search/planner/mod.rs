//! The default search: which run comes next, from simple to strange.
//!
//! A probe is a watched run. Each moment, step and choice in it gives a candidate that is the same up to there and
//! then differs. Candidates run cheapest first. Once the sweep of stop moments is done, every other run is random.

mod variations;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;

use super::random::{Random, StopPool};
use super::sampling::Sampling;
use super::settings::Settings;
use crate::digest::Digest;
use crate::world::names::Key;
use crate::world::observe::Watch;
use crate::world::plan::Plan;
use crate::world::strategy::{Pace, Strategy};
use crate::world::tape::{Pin, Position, Tape};

const DEFAULT_RUNS: u64 = 500;
const REAL_TIME_RUNS: u64 = 40;
/// The default grows so that this many runs follow the sweep, up to a limit.
const RUNS_AFTER_SWEEP: u64 = 250;
/// A sweep that is longer than this leaves every fourth run to a random order.
const SWEEP_ALONE: u64 = 400;
const MOST_DEFAULT_RUNS: u64 = 5000;
/// Long runs end a default search early, once the first moment of each kind has been tried.
const DEFAULT_BEATS: u64 = 600_000;
/// Every shard repeats the probes, and each adds candidates, so their number is bounded.
const MOST_PROBES: u32 = 128;

/// The cost up to which a candidate is part of the sweep, and up to which it is never left out.
const SWEEP: u32 = 3;
const ESSENTIAL: u32 = 1;

#[derive(Clone, Copy)]
enum Change {
    None,
    Pin(Pin),
    /// The stop request, and once the program has reacted, this one step while the others stay slow.
    StopThen(Position, Key),
    Hold(Key),
    Choose(Key, usize),
}

#[derive(Clone)]
struct Candidate {
    parent: Rc<Tape>,
    change: Change,
    pace: Pace,
    patient: bool,
    cost: u32,
    /// The beat at which it departs from its parent.
    beat: u64,
    probe: bool,
    /// It is the stop request at a moment of the calm run.
    sweeps: bool,
    /// It is a probe of the first fault of a kind, or of a streak of them, and runs ahead of its cost.
    scouts: bool,
}

/// One run to make.
pub(crate) struct Trial {
    tape: Rc<Tape>,
    fill: Fill,
}

enum Fill {
    Planned(Candidate),
    Random { seed: u64, patient: bool },
}

impl Trial {
    pub(crate) fn is_probe(&self) -> bool {
        matches!(&self.fill, Fill::Planned(candidate) if candidate.probe)
    }

    /// Whether this is a calm run with the stop request at the first moment of a kind. Those come in order of time.
    pub(crate) fn is_simplest(&self) -> bool {
        matches!(&self.fill, Fill::Planned(Candidate { cost: 0, sweeps: true, .. }))
    }

    pub(crate) fn plan(&self) -> Plan {
        let calm = Plan::following(self.tape.ops());
        match &self.fill {
            Fill::Planned(run) => {
                // A variation keeps its parent's pins and adds later ones, so it has no use for earlier moments.
                let watch = match (run.probe, self.tape.stop()) {
                    (false, _) => Watch::Nothing,
                    (true, Some(_)) => Watch::AfterStop,
                    (true, None) => Watch::Everything,
                };
                Plan { strategy: Box::new(run.pace), patient: run.patient, watch, ..calm }
            }
            Fill::Random { seed, patient } => {
                let strategy: Box<dyn Strategy> =
                    if seed.is_multiple_of(2) { Box::new(Random::new(*seed)) } else { Box::new(Sampling::new(*seed)) };
                Plan { strategy, patient: *patient, ..calm }
            }
        }
    }
}

pub(crate) struct Planner {
    rng: fastrand::Rng,
    fixed_runs: Option<u64>,
    real_time: bool,
    candidates: Vec<Candidate>,
    frontier: BinaryHeap<Reverse<(u32, usize)>>,
    /// How many candidates of each kind there have been.
    seen: BTreeMap<Digest, u32>,
    pool: StopPool,
    runs: u64,
    sweep_ended: u64,
    probes: u32,
    /// Beats after the stop request, summed over the probes. The cost of runs is estimated from probes alone, so that
    /// every shard ends at the same run.
    tails: u64,
    beats: u64,
    swept: (u64, u64),
    /// The random runs so far, and their beats up to the stop request.
    random: (u64, u64),
}

impl Planner {
    pub(crate) fn new(settings: &Settings) -> Planner {
        let mut planner = Planner {
            rng: fastrand::Rng::with_seed(settings.seed),
            fixed_runs: settings.runs.or(settings.real_time.then_some(REAL_TIME_RUNS)),
            real_time: settings.real_time,
            candidates: Vec::new(),
            frontier: BinaryHeap::new(),
            seen: BTreeMap::new(),
            pool: StopPool::default(),
            runs: 0,
            sweep_ended: 0,
            probes: 0,
            tails: 0,
            beats: 0,
            swept: (0, 0),
            random: (0, 0),
        };
        let (parent, change, pace) = (Rc::default(), Change::None, Pace::default());
        let (patient, sweeps, scouts) = (false, false, false);
        planner.push(Candidate { parent, change, pace, patient, cost: 0, beat: 0, probe: true, sweeps, scouts });
        planner
    }

    /// At how many of the calm run's moments the stop request was tried, and how many there are.
    pub(crate) fn swept(&self) -> (u64, u64) {
        self.swept
    }

    pub(crate) fn next(&mut self) -> Option<Trial> {
        let cheapest = self.frontier.peek().map_or(u32::MAX, |Reverse((cost, _))| *cost);
        if cheapest <= SWEEP {
            self.sweep_ended = self.runs + 1;
        }
        let over = match self.fixed_runs {
            Some(runs) => self.runs >= runs,
            None => {
                self.runs >= (self.sweep_ended + RUNS_AFTER_SWEEP).clamp(DEFAULT_RUNS, MOST_DEFAULT_RUNS)
                    || (self.beats >= DEFAULT_BEATS && cheapest > ESSENTIAL)
            }
        };
        if over {
            return None;
        }
        self.runs += 1;
        self.beats += self.tails / self.probes.max(1) as u64;
        let planned = match cheapest {
            ..=SWEEP if cheapest > ESSENTIAL && self.starves_random_orders() => false,
            ..=SWEEP => self.runs <= SWEEP_ALONE || !self.runs.is_multiple_of(4),
            _ => self.runs.is_multiple_of(2),
        };
        Some(match planned.then(|| self.frontier.pop()).flatten() {
            Some(Reverse((_, index))) => self.planned(index),
            None => self.random(),
        })
    }

    /// Whether a sweep of very long runs is about to spend the budget before any random order has had a try.
    fn starves_random_orders(&self) -> bool {
        let (runs, beats) = self.random;
        self.beats > DEFAULT_BEATS / 4 && runs < RUNS_AFTER_SWEEP / 2 && beats < self.beats / 8
    }

    fn planned(&mut self, index: usize) -> Trial {
        let mut candidate = self.candidates[index].clone();
        candidate.probe &= self.probes < MOST_PROBES;
        self.swept.0 += candidate.sweeps as u64;
        self.beats += candidate.beat;
        let mut tape = Tape::clone(&candidate.parent);
        match candidate.change {
            Change::None => {}
            Change::Hold(step) => tape.holds.push(step),
            Change::Choose(choice, option) => tape.choices.push((choice, option)),
            Change::StopThen(at, step) => {
                let next = Position { anchor: Key::STOP, after: 1, polls: None };
                tape.pins.extend([Pin { step: Key::STOP, at }, Pin { step, at: next }]);
            }
            Change::Pin(pin) => {
                tape.holds.retain(|held| *held != pin.step);
                tape.pins.push(pin);
            }
        }
        Trial { tape: Rc::new(tape), fill: Fill::Planned(candidate) }
    }

    fn random(&mut self) -> Trial {
        let (mut tape, mut patient) = (Tape::default(), false);
        if let Some(stop) = self.pool.draw(&mut self.rng, self.real_time) {
            tape.pins.push(Pin { step: Key::STOP, at: stop.at });
            patient = stop.patient;
            self.beats += stop.beat;
            self.random.1 += stop.beat;
        }
        self.random.0 += 1;
        Trial { tape: Rc::new(tape), fill: Fill::Random { seed: self.rng.u64(..), patient } }
    }

    fn push(&mut self, candidate: Candidate) {
        let place = if candidate.scouts { 0 } else { candidate.cost };
        self.frontier.push(Reverse((place, self.candidates.len())));
        self.candidates.push(candidate);
    }
}
