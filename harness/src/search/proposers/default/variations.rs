//! The candidates that change one choice or one step, and what each costs.

use std::collections::BTreeMap;

use super::frontier::{Candidate, Change, Frontier, MOST_ALIKE, SWEEP, surcharge};
use crate::model::{Chosen, Cost, Digest, Key, Moment, Owner, Recording, Release, StepRecord};
use crate::search::moments::kind_of;

/// How many times in a row a fault is tried as part of the sweep, and at all.
const SWEPT_STREAK: usize = 3;
const LONGEST_STREAK: usize = 5;

impl Frontier {
    pub(super) fn vary_choices(&mut self, parent: &Candidate, run: &Recording, follows_priority: bool) {
        let stop = run.stopped_at().map_or(u64::MAX, |stop| stop.tick);
        let mut alike = BTreeMap::new();
        for made in run.choices.iter().filter(|made| made.tick >= parent.tick && made.taken == 0 && !made.is_fixed) {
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
                let change = Change::Choose(Chosen { choice: made.key, option });
                let chosen = &parent.deviations.choices;
                // An outage is the same fault again at the next try.
                let before = Chosen { choice: Key { nth: made.key.nth - 1, ..made.key }, option };
                let is_streak = chosen.last() == Some(&before) && chosen.len() < LONGEST_STREAK;
                let cost = if is_streak {
                    (parent.cost + (chosen.len() >= SWEPT_STREAK) as u32).max(SWEEP)
                } else if rank == 0 && parent.tick < stop && stop <= made.tick {
                    // The first thing to go wrong during the stop itself. It needs no sweep of its own.
                    parent.cost.max(SWEEP)
                } else {
                    parent.cost + 2 + surcharge(rank).saturating_sub(1) + 2 * chosen.len() as u32
                };
                let observed = rank == 0 || is_streak;
                let has_priority = match is_streak {
                    true => follows_priority && chosen.len() < SWEPT_STREAK,
                    // Costly runs are few, and the sweep has first call on them.
                    false => {
                        self.observed_runs == 1 && rank == 0 && option == 1 && run.profile.cost == Cost::Microseconds
                    }
                };
                self.push(Candidate { change, cost, tick: made.tick, observed, has_priority, ..parent.clone() });
            }
        }
    }

    /// A prompt step held to its latest time, and a held one released at each moment before that.
    pub(super) fn vary_steps(&mut self, parent: &Candidate, run: &Recording) {
        let open = |step: &&StepRecord| step.ended > parent.tick && step.owner != Owner::Script && !step.placed;
        let (held, prompt): (Vec<&StepRecord>, Vec<&StepRecord>) =
            run.steps[1..].iter().filter(open).partition(|step| step.waits_for_latest());
        let prompt = prompt.iter().filter(|step| !step.info.is_timer()).map(|step| (step.info.key, step.created));
        for (step, tick) in prompt
            .chain(run.prompt_turns.iter().map(|turn| (turn.key, turn.tick)).filter(|(_, tick)| *tick >= parent.tick))
        {
            let rank = self.rank(Digest::EMPTY.with(step.kind.0 as u64).with(parent.context()));
            if rank < 16 {
                let (cost, tick) = (parent.cost + 4 + surcharge(rank), tick.max(parent.tick));
                self.push(Candidate { change: Change::Hold(step), cost, tick, observed: rank == 0, ..parent.clone() });
            }
        }
        // A release must come after those that the parent has.
        let floor = run
            .steps
            .iter()
            .filter(|step| parent.deviations.releases.iter().any(|release| release.step == step.info.key));
        let floor = floor.map(|step| step.ended).fold(parent.tick, u64::max);
        let mut alike = BTreeMap::new();
        for step in held {
            let earlier = alike.entry(step.info.key.kind).or_insert(0);
            *earlier += 1;
            if *earlier <= 4 {
                self.release_early(parent, run, step, floor);
            }
        }
    }

    fn release_early(&mut self, parent: &Candidate, run: &Recording, step: &StepRecord, floor: u64) {
        let start = run
            .moments
            .partition_point(|moment| moment.tick < step.created.max(floor) || moment.now < step.info.earliest);
        let during = run.moments[start..].iter().take_while(|moment: &&Moment| moment.tick < step.ended);
        for moment in during.take(MOST_ALIKE) {
            let kind = kind_of(run, moment).with(step.info.key.kind.0 as u64).with(moment.stopped as u64);
            let rank = self.rank(kind.with(parent.deviations.choices.len() as u64));
            if rank < 8 {
                // A step that may never happen is only ever seen this way, so it comes sooner and is built upon.
                let optional = step.info.is_optional();
                let cost = parent.cost + if optional { 1 } else { 3 } + surcharge(rank) + !moment.stopped as u32;
                let change = Change::Release(Release { step: step.info.key, at: moment.at });
                self.push(Candidate {
                    change,
                    cost,
                    tick: moment.tick,
                    observed: optional && rank == 0,
                    ..parent.clone()
                });
            }
        }
    }
}

impl Candidate {
    /// Tells apart the observed runs in which the same change deserves a fresh try: other choices, or another kind of stop.
    fn context(&self) -> u64 {
        let choices = self.deviations.choices.iter();
        let digest = choices.fold(Digest::EMPTY, |digest, Chosen { choice, option }| {
            digest.with(choice.kind.0 as u64).with(*option as u64)
        });
        digest
            .with(
                self.deviations.stop().map_or(u64::MAX, |stop| self.deviations.releases[stop].at.anchor.kind.0 as u64),
            )
            .0
    }
}
