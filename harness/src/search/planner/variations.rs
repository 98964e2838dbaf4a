//! The candidates that a probe gives rise to, and what each costs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Candidate, Change, ESSENTIAL, Fill, Planner, SWEEP, Trial};
use crate::digest::Digest;
use crate::search::moments::{distinct, kind_of};
use crate::time::Millis;
use crate::world::names::Key;
use crate::world::observe::Moment;
use crate::world::state::State;
use crate::world::strategy::Pace;
use crate::world::tape::Pin;
use crate::world::{Owner, StepRecord};

/// How many candidates of one kind a probe may add.
const MOST_ALIKE: usize = 256;
const REAL_TIME_SWEEP: usize = 24;

/// How many times in a row a fault is tried as part of the sweep, and at all.
const SWEPT_STREAK: usize = 3;
const LONGEST_STREAK: usize = 5;
/// A run that needs this many beats to reach its deviation is too slow to build on.
const FAR: u64 = 20_000;

impl Planner {
    /// Adds the candidates that a probe has shown.
    pub(crate) fn learn(&mut self, trial: &Trial, state: &State) {
        let Fill::Planned(probe @ Candidate { probe: true, .. }) = &trial.fill else { return };
        let stop = state.run.stop.map_or(state.run.beat, |stop| stop.beat);
        self.probes += 1;
        self.tails += state.run.beat - stop;
        self.beats += stop.saturating_sub(probe.beat);
        let (parent, change) = (trial.tape.clone(), Change::None);
        let child = Candidate { parent, change, probe: false, sweeps: false, scouts: false, ..*probe };
        let stop_is_open = trial.tape.stop().is_none() && !state.script.requests_stop();
        if stop_is_open {
            self.sweep(&child, state);
        }
        if stop_is_open && probe.scouts {
            self.stop_in_longest_waits(&child, state);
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
            self.vary_choices(&child, state, probe.scouts);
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
        if parent.pace.slow_before && parent.parent.len() == 0 {
            groups
                .iter()
                .filter(|group| group[0].at.polls.is_none())
                .for_each(|group| self.overtake(parent, state, &group[0]));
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
                let cost = match promised {
                    // The real clock allows few runs, and real replies leave no event to tell their moments apart.
                    1..=REAL_TIME_SWEEP if self.real_time && !parent.patient => cost.min(ESSENTIAL),
                    1..=MOST_ALIKE => cost.min(SWEEP),
                    _ => cost,
                };
                self.push(Candidate { cost, ..same });
                self.push(other);
            }
        }
    }

    /// Faults lead to back-offs, and a stop is likeliest to overrun as one begins. The quiet end is a long wait too.
    fn stop_in_longest_waits(&mut self, parent: &Candidate, state: &State) {
        let waits = state.moments.windows(2).map(|pair| (pair[1].now - pair[0].now, &pair[0]));
        let mut waits: Vec<_> = waits
            .filter(|(wait, moment)| *wait > 0 && moment.beat >= parent.beat && moment.listening && !moment.stopped)
            .collect();
        waits.sort_by_key(|(wait, _)| Reverse(*wait));
        for (_, moment) in waits.into_iter().take(2) {
            let change = Change::Pin(Pin { step: Key::STOP, at: moment.at });
            self.push(Candidate { change, cost: 0, beat: moment.beat, ..parent.clone() });
        }
    }

    /// Something arrives during a long drain: each kind of step that is pending at `moment` beats the others.
    fn overtake(&mut self, parent: &Candidate, state: &State, moment: &Moment) {
        let mut pending: Vec<Key> = Vec::new();
        for step in &state.agenda.steps[1..] {
            let is_open = step.owner == Owner::Strategy && !step.offer.is_timer() && !step.offer.is_turn;
            let is_new = pending.iter().all(|known| known.kind != step.offer.key.kind);
            if is_open && (step.life.0..step.life.1).contains(&moment.beat) && is_new {
                pending.push(step.offer.key);
            }
        }
        for &step in pending.iter().filter(|_| pending.len() > 1) {
            self.push(Candidate {
                change: Change::StopThen(moment.at, step),
                cost: SWEEP,
                beat: moment.beat,
                ..parent.clone()
            });
        }
    }

    fn vary_choices(&mut self, parent: &Candidate, state: &State, scouted: bool) {
        let stop = state.run.stop.map_or(u64::MAX, |stop| stop.beat);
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
                let cost = if is_streak {
                    (parent.cost + (chosen.len() >= SWEPT_STREAK) as u32).max(SWEEP)
                } else if rank == 0 && parent.beat < stop && stop <= made.beat {
                    // The first thing to go wrong during the stop itself. It needs no sweep of its own.
                    parent.cost.max(SWEEP)
                } else {
                    parent.cost + 2 + surcharge(rank).saturating_sub(1) + 2 * chosen.len() as u32
                };
                let probe = rank == 0 || is_streak;
                let scouts = match is_streak {
                    true => scouted && chosen.len() < SWEPT_STREAK,
                    // The real clock allows few runs, and the sweep has first call on them.
                    false => self.probes == 1 && rank == 0 && option == 1 && !self.real_time,
                };
                self.push(Candidate { change, cost, beat: made.beat, probe, scouts, ..parent.clone() });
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
