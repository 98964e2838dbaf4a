//! The default search: which run comes next, from simple to strange.
//!
//! A probe is a watched run. Each moment, step and choice in it gives a candidate that is the same up to there and
//! then differs. Candidates run cheapest first. Once the sweep of stop moments is done, every other run is random.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;

use super::moments::{distinct, kind_of};
use super::random::{Random, StopPool};
use super::sampling::Sampling;
use super::settings::Settings;
use crate::digest::Digest;
use crate::time::Millis;
use crate::world::names::Key;
use crate::world::observe::Moment;
use crate::world::state::{Plan, State};
use crate::world::strategy::{Pace, Strategy};
use crate::world::tape::{Pin, Tape};
use crate::world::{Owner, StepRecord};

const DEFAULT_RUNS: u64 = 500;
const REAL_TIME_RUNS: u64 = 40;
/// The default grows so that this many runs follow the sweep, up to a limit.
const RUNS_AFTER_SWEEP: u64 = 250;
const MOST_DEFAULT_RUNS: u64 = 5000;
/// Long runs end a default search early, once the first moment of each kind has been tried.
const DEFAULT_BEATS: u64 = 600_000;
/// Every shard repeats the probes, and each adds candidates, so their number is bounded.
const MOST_PROBES: u32 = 128;
/// How many candidates of one kind a probe may add.
const MOST_ALIKE: usize = 256;

const LONGEST_STREAK: usize = 5;

/// A run that needs this many beats to reach its deviation is too slow to build on.
const FAR: u64 = 20_000;

/// The cost up to which a candidate is part of the sweep, and up to which it is never left out.
const SWEEP: u32 = 3;
const ESSENTIAL: u32 = 1;

#[derive(Clone, Copy)]
enum Change {
    None,
    Pin(Pin),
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

    pub(crate) fn plan(&self) -> Plan {
        let calm = Plan::following(self.tape.ops());
        match &self.fill {
            Fill::Planned(run) => {
                Plan { strategy: Box::new(run.pace), patient: run.patient, watched: run.probe, ..calm }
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
        };
        let (parent, change, pace) = (Rc::default(), Change::None, Pace::default());
        planner.push(Candidate { parent, change, pace, patient: false, cost: 0, beat: 0, probe: true, sweeps: false });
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
        let planned = cheapest <= SWEEP || self.runs.is_multiple_of(2);
        Some(match planned.then(|| self.frontier.pop()).flatten() {
            Some(Reverse((_, index))) => self.planned(index),
            None => self.random(),
        })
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
        }
        Trial { tape: Rc::new(tape), fill: Fill::Random { seed: self.rng.u64(..), patient } }
    }

    /// Adds the candidates that a probe has shown.
    pub(crate) fn learn(&mut self, trial: &Trial, state: &State) {
        let Fill::Planned(probe @ Candidate { probe: true, .. }) = &trial.fill else { return };
        let stop = state.run.stop.map_or(state.run.beat, |stop| stop.beat);
        self.probes += 1;
        self.tails += state.run.beat - stop;
        self.beats += stop.saturating_sub(probe.beat);
        let child =
            Candidate { parent: trial.tape.clone(), change: Change::None, probe: false, sweeps: false, ..*probe };
        let stop_is_open = trial.tape.stop().is_none() && !state.script.requests_stop();
        if stop_is_open {
            self.sweep(&child, state);
        }
        if self.probes == 1 {
            let slow = Pace { slow_before: true, slow_after: true };
            if stop_is_open {
                self.push(Candidate { patient: true, beat: stop, cost: ESSENTIAL, probe: true, ..child.clone() });
            } else {
                self.push(Candidate { pace: Pace { slow_before: false, ..slow }, probe: true, ..child.clone() });
            }
            self.push(Candidate { pace: slow, cost: ESSENTIAL, probe: true, ..child.clone() });
        }
        // Each variation of a patient run repeats its long wait, which is worth it only if the wait brought news.
        if !probe.patient || state.run.news_before_stop > probe.beat {
            self.vary_choices(&child, state);
            self.vary_steps(&child, state);
        }
    }

    /// The stop request at each distinct moment, with the fakes prompt after it and with them slow.
    fn sweep(&mut self, parent: &Candidate, state: &State) {
        // A patient probe has itself tried the end of its long wait.
        let end = state.run.stop.filter(|_| parent.patient).map_or(Millis::MAX, |stop| stop.time);
        let groups = distinct(state, |moment| moment.beat >= parent.beat && moment.now < end);
        let is_calm = parent.parent.len() == 0 && !parent.pace.slow_before;
        if parent.parent.len() == 0 {
            self.pool.add(&groups, parent.patient);
        }
        if is_calm {
            self.swept.1 += groups.iter().map(|group| group.len() as u64).sum::<u64>();
        }
        let mut promised = 0;
        for rank in 0..groups.iter().map(Vec::len).max().unwrap_or(0).min(MOST_ALIKE) {
            for moment in groups.iter().filter_map(|group| group.get(rank)) {
                let change = Change::Pin(Pin { step: Key::STOP, at: moment.at });
                let cost = parent.cost + surcharge(rank as u32);
                let same = Candidate { change, cost, beat: moment.beat, sweeps: is_calm, ..parent.clone() };
                let pace = Pace { slow_after: !parent.pace.slow_after, ..parent.pace };
                let other = Candidate { pace, cost: cost + 1, sweeps: false, ..same.clone() };
                if rank == 0 && moment.beat < FAR {
                    // These again, watched, to vary what follows the stop.
                    for run in [&same, &other] {
                        self.push(Candidate { cost: cost + SWEEP, probe: true, sweeps: false, ..run.clone() });
                    }
                }
                promised += is_calm as usize;
                let cost = if is_calm && promised <= MOST_ALIKE { cost.min(SWEEP) } else { cost };
                self.push(Candidate { cost, ..same });
                self.push(other);
            }
        }
    }

    fn vary_choices(&mut self, parent: &Candidate, state: &State) {
        let mut alike = BTreeMap::new();
        for made in state.choices.iter().filter(|made| made.beat >= parent.beat && made.taken == 0 && !made.scripted) {
            let earlier = alike.entry(made.key.kind).or_insert(0);
            *earlier += 1;
            if *earlier > MOST_ALIKE {
                continue;
            }
            // A wide choice, such as a seed, is sampled at its start and end. Random runs reach the rest.
            let options = (1..if made.options > 64 { 3 } else { made.options - 1 }).chain([made.options - 1]);
            for option in options {
                let rank =
                    self.rank(Digest::EMPTY.with(made.key.kind.0 as u64).with(option as u64).with(parent.context()));
                let change = Change::Choose(made.key, option);
                let chosen = &parent.parent.choices;
                // An outage is the same fault again at the next try.
                let before = (Key { nth: made.key.nth - 1, ..made.key }, option);
                let is_streak = chosen.last() == Some(&before) && chosen.len() < LONGEST_STREAK;
                let extra = if is_streak { 1 } else { 2 + surcharge(rank).saturating_sub(1) + 2 * chosen.len() as u32 };
                let (cost, probe) = (parent.cost + extra, rank == 0 || is_streak);
                self.push(Candidate { change, cost, beat: made.beat, probe, ..parent.clone() });
            }
        }
    }

    /// A prompt step held to its latest time, and a held one released at each moment before that.
    fn vary_steps(&mut self, parent: &Candidate, state: &State) {
        let open = |step: &&StepRecord| step.life.1 > parent.beat && step.owner != Owner::Script && !step.pinned;
        let (held, prompt): (Vec<_>, Vec<_>) =
            state.agenda.steps[1..].iter().filter(open).partition(|step| step.waits_for_latest());
        let prompt = prompt.iter().filter(|step| !step.offer.is_timer()).map(|step| (step.offer.key, step.life.0));
        for (step, beat) in prompt.chain(state.turns.iter().copied().filter(|(_, beat)| *beat >= parent.beat)) {
            let rank = self.rank(Digest::EMPTY.with(step.kind.0 as u64).with(parent.context()));
            if rank < 16 {
                let (cost, beat) = (parent.cost + 4 + surcharge(rank), beat.max(parent.beat));
                self.push(Candidate { change: Change::Hold(step), cost, beat, probe: rank == 0, ..parent.clone() });
            }
        }
        // A pin must come after those that the tape has.
        let floor =
            state.agenda.steps.iter().filter(|step| parent.parent.pins.iter().any(|pin| pin.step == step.offer.key));
        let floor = floor.map(|step| step.life.1).fold(parent.beat, u64::max);
        let mut alike = BTreeMap::new();
        for step in held {
            let earlier = alike.entry(step.offer.key.kind).or_insert(0);
            *earlier += 1;
            if *earlier <= 4 {
                self.release_early(parent, state, step, floor);
            }
        }
    }

    fn release_early(&mut self, parent: &Candidate, state: &State, step: &StepRecord, floor: u64) {
        let start = state
            .moments
            .partition_point(|moment| moment.beat < step.life.0.max(floor) || moment.now < step.offer.earliest);
        let during = state.moments[start..].iter().take_while(|moment: &&Moment| moment.beat < step.life.1);
        for moment in during.take(MOST_ALIKE) {
            let kind = kind_of(state, moment).with(step.offer.key.kind.0 as u64).with(moment.stopped as u64);
            let rank = self.rank(kind.with(parent.parent.choices.len() as u64));
            if rank < 8 {
                // A step that may never happen is only ever seen this way, so it comes sooner and is built upon.
                let optional = step.offer.is_optional();
                let cost = parent.cost + if optional { 1 } else { 3 } + surcharge(rank) + !moment.stopped as u32;
                let change = Change::Pin(Pin { step: step.offer.key, at: moment.at });
                self.push(Candidate {
                    change,
                    cost,
                    beat: moment.beat,
                    probe: optional && rank == 0,
                    ..parent.clone()
                });
            }
        }
    }

    fn rank(&mut self, kind: Digest) -> u32 {
        let seen = self.seen.entry(kind).or_default();
        *seen += 1;
        *seen - 1
    }

    fn push(&mut self, candidate: Candidate) {
        self.frontier.push(Reverse((candidate.cost, self.candidates.len())));
        self.candidates.push(candidate);
    }
}

impl Candidate {
    /// Tells apart the probes in which the same change deserves a fresh try: other choices, or another kind of stop.
    fn context(&self) -> u64 {
        let choices = self.parent.choices.iter();
        let digest = choices
            .fold(Digest::EMPTY, |digest, (choice, option)| digest.with(choice.kind.0 as u64).with(*option as u64));
        digest.with(self.parent.stop().map_or(u64::MAX, |stop| self.parent.pins[stop].at.anchor.kind.0 as u64)).0
    }
}

/// What it costs to be the candidate of this rank among others of its kind.
fn surcharge(rank: u32) -> u32 {
    if rank == 0 { 0 } else { 2 + rank.ilog2() }
}
