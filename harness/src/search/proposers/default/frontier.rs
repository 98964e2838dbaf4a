//! A best-first search over deviations from the baseline run.
//!
//! Each moment, step and choice of an observed run gives a candidate that is the same up to there and then differs.
//! Candidates run cheapest first. `sweep.rs` and `variations.rs` say which there are, and what each costs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use crate::model::{
    Chosen, Deviations, Digest, IdleWait, Key, Latency, Moment, Names, Observe, Plan, Position, Recording, Release,
    Violation,
};
use crate::search::coverage::Coverage;
use crate::search::proposers::{OnFailure, Proposer, Trial};

/// The cost up to which a candidate is part of the sweep, and up to which it is never left out.
pub(super) const SWEEP: u32 = 3;
pub(super) const ESSENTIAL: u32 = 1;
/// How many candidates of one kind an observed run may add.
pub(super) const MOST_ALIKE: usize = 256;
/// Every shard repeats the observed runs, and each adds candidates, so their number is bounded.
const MOST_OBSERVED: u32 = 128;

#[derive(Clone, Copy)]
pub(super) enum Change {
    None,
    Release(Release),
    /// The stop request, and once the program has reacted, this one step while the others stay slow.
    StopThen(Position, Key),
    Hold(Key),
    Choose(Chosen),
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub(super) deviations: Arc<Deviations>,
    pub(super) change: Change,
    pub(super) latency: Latency,
    pub(super) idle_wait: IdleWait,
    pub(super) cost: u32,
    /// The tick at which it departs from its parent.
    pub(super) tick: u64,
    pub(super) observed: bool,
    /// It is the stop request at a moment of the baseline run.
    pub(super) sweeps: bool,
    /// It is the first fault of a kind, or a streak of them, and runs ahead of its cost.
    pub(super) has_priority: bool,
}

/// The moments of a run with no deviation, at which random orders may stop too.
pub(super) struct Stops {
    pub(super) groups: Vec<Vec<Moment>>,
    pub(super) idle_wait: IdleWait,
}

pub(super) struct Frontier {
    candidates: Vec<Candidate>,
    /// Places and indices.
    queue: BinaryHeap<Reverse<(u32, usize)>>,
    /// The latest trial, with its change applied.
    latest: Candidate,
    /// How many candidates of each kind there have been.
    seen: BTreeMap<Digest, u32>,
    pub(super) observed_runs: u32,
    /// Their ticks after the stop request.
    tails: u64,
    /// What the trials have cost up to their stop requests.
    pub(super) ticks: u64,
    /// How many distinct moments the baseline has, and at how many the stop request has been tried.
    pub(super) moments: u64,
    moments_swept: u64,
    pub(super) new_stops: Vec<Stops>,
}

impl Frontier {
    pub(super) fn new() -> Frontier {
        let baseline = Candidate {
            deviations: Arc::default(),
            change: Change::None,
            latency: Latency::default(),
            idle_wait: IdleWait::Short,
            cost: 0,
            tick: 0,
            observed: true,
            sweeps: false,
            has_priority: false,
        };
        Frontier {
            candidates: vec![baseline.clone()],
            queue: [Reverse((0, 0))].into(),
            latest: baseline,
            seen: BTreeMap::new(),
            observed_runs: 0,
            tails: 0,
            ticks: 0,
            moments: 0,
            moments_swept: 0,
            new_stops: Vec::new(),
        }
    }

    pub(super) fn cheapest(&self) -> u32 {
        self.queue.peek().map_or(u32::MAX, |Reverse((cost, _))| *cost)
    }

    pub(super) fn mean_tail(&self) -> u64 {
        self.tails / self.observed_runs.max(1) as u64
    }

    pub(super) fn push(&mut self, candidate: Candidate) {
        let place = if candidate.has_priority { 0 } else { candidate.cost };
        self.queue.push(Reverse((place, self.candidates.len())));
        self.candidates.push(candidate);
    }

    /// How many candidates of this kind there have been before.
    pub(super) fn rank(&mut self, kind: Digest) -> u32 {
        let seen = self.seen.entry(kind).or_default();
        *seen += 1;
        *seen - 1
    }
}

/// What it costs to be the candidate of this rank among others of its kind.
pub(super) fn surcharge(rank: u32) -> u32 {
    if rank == 0 { 0 } else { 2 + rank.ilog2() }
}

impl Proposer for Frontier {
    fn next(&mut self, _: &mut Arc<Names>) -> Option<Trial> {
        let Reverse((_, index)) = self.queue.pop()?;
        let candidate = &self.candidates[index];
        self.moments_swept += candidate.sweeps as u64;
        self.ticks += candidate.tick;
        let mut deviations = Deviations::clone(&candidate.deviations);
        match candidate.change {
            Change::None => {}
            Change::Hold(step) => deviations.holds.push(step),
            Change::Choose(chosen) => deviations.choices.push(chosen),
            Change::StopThen(at, step) => {
                let next = Position { anchor: Key::STOP, after: 1, polls: None };
                deviations.releases.extend([Release::stop(at), Release { step, at: next }]);
            }
            Change::Release(release) => {
                deviations.holds.retain(|held| *held != release.step);
                deviations.releases.push(release);
            }
        }
        let observed = candidate.observed && self.observed_runs < MOST_OBSERVED;
        // A variation keeps its parent's releases and adds later ones, so it has no use for earlier moments.
        let observe = match observed {
            false => Observe::Nothing,
            true if deviations.stop().is_some() => Observe::AfterStop,
            true => Observe::Everything,
        };
        let plan = Plan { idle_wait: candidate.idle_wait, observe, ..Plan::under(candidate.latency, deviations.ops()) };
        self.latest = Candidate { deviations: Arc::new(deviations), change: Change::None, observed, ..*candidate };
        Some(Trial::new(index as u64 + 1, plan))
    }

    /// Adds the candidates that an observed run has shown.
    fn learn(&mut self, run: &Recording) {
        let Candidate { observed: true, has_priority, tick, idle_wait, .. } = self.latest else { return };
        let stop = run.stopped_at().map_or(run.clock.ticks, |stop| stop.tick);
        self.observed_runs += 1;
        self.tails += run.clock.ticks - stop;
        self.ticks += stop.saturating_sub(tick);

        let child = Candidate { observed: false, sweeps: false, has_priority: false, ..self.latest.clone() };
        let stop_is_open = child.deviations.stop().is_none() && !run.script.requests_stop;
        if stop_is_open {
            self.sweep(&child, run);
        }
        if stop_is_open && has_priority {
            self.stop_in_longest_waits(&child, run);
        }
        if self.observed_runs == 1 {
            let (slow, observed) =
                (Latency { slow_before: true, slow_after: true }, Candidate { observed: true, ..child.clone() });
            if stop_is_open {
                self.push(Candidate { idle_wait: IdleWait::Long, tick: stop, cost: ESSENTIAL, ..observed.clone() });
            } else {
                self.push(Candidate { latency: Latency { slow_before: false, ..slow }, ..observed.clone() });
            }
            self.push(Candidate { latency: slow, cost: ESSENTIAL, ..observed });
        }
        // Each variation of a long wait repeats it, which is worth it only if the wait brought progress.
        if idle_wait == IdleWait::Short || run.stop.as_ref().is_some_and(|stop| stop.last_progress > tick) {
            self.vary_choices(&child, run, has_priority);
            self.vary_steps(&child, run);
        }
    }

    fn on_failure(&self, _: &Recording) -> OnFailure {
        // The first moments of each kind come in order of time, so every simpler run has passed.
        if self.latest.sweeps && self.latest.cost == 0 { OnFailure::Confirm } else { OnFailure::Shrink }
    }

    fn conclude(&self, coverage: &mut Coverage) -> Result<(), Violation> {
        (coverage.summary.moments_swept, coverage.summary.moments) = (self.moments_swept, self.moments);
        Ok(())
    }
}
