//! The candidates that land the stop request, and what each costs.

use std::cmp::Reverse;

use super::frontier::{Candidate, Change, ESSENTIAL, Frontier, MOST_ALIKE, SWEEP, Stops, surcharge};
use crate::model::{Cost, IdleWait, Key, Latency, Millis, Moment, Owner, Recording, Release};
use crate::search::moments::distinct;

/// How many moments are promised a run where runs are costly.
const COSTLY_SWEEP: usize = 24;
/// A run that needs this many ticks to reach its deviation is too slow to build on.
const FAR: u64 = 20_000;

impl Frontier {
    /// The stop request at each distinct moment, with the fakes prompt after it and with them slow.
    pub(super) fn sweep(&mut self, parent: &Candidate, run: &Recording) {
        // A run with a long wait has itself tried the end of it.
        let end = run.stopped_at().filter(|_| parent.idle_wait == IdleWait::Long).map_or(Millis::MAX, |stop| stop.time);
        let groups = distinct(run, |moment| moment.tick >= parent.tick && moment.now < end);
        let is_baseline = parent.deviations.len() == 0 && !parent.latency.slow_before;
        if parent.deviations.len() == 0 {
            self.new_stops.push(Stops { groups: groups.clone(), idle_wait: parent.idle_wait });
        }
        if is_baseline {
            self.moments += groups.iter().map(|group| group.len() as u64).sum::<u64>();
        }
        if parent.latency.slow_before && parent.deviations.len() == 0 {
            groups
                .iter()
                .filter(|group| group[0].at.polls.is_none())
                .for_each(|group| self.overtake(parent, run, &group[0]));
        }
        let (mut promised, is_costly) = (0, run.profile.cost > Cost::Microseconds);
        for rank in 0..groups.iter().map(Vec::len).max().unwrap_or(0).min(MOST_ALIKE) {
            for moment in groups.iter().filter_map(|group| group.get(rank)) {
                let change = Change::Release(Release::stop(moment.at));
                let cost = parent.cost + surcharge(rank as u32);
                let same = Candidate { change, cost, tick: moment.tick, sweeps: is_baseline, ..parent.clone() };
                let latency = Latency { slow_after: !parent.latency.slow_after, ..parent.latency };
                let other = Candidate { latency, cost: cost + 1, sweeps: false, ..same.clone() };
                if rank == 0 && moment.tick < FAR {
                    // These again, observed, to vary what follows the stop.
                    for twin in [&same, &other] {
                        self.push(Candidate { cost: cost + SWEEP, observed: true, sweeps: false, ..twin.clone() });
                    }
                }
                promised += is_baseline as usize;
                let cost = match promised {
                    // Costly runs are few, and unseen I/O leaves no event to tell their moments apart.
                    1..=COSTLY_SWEEP if is_costly && parent.idle_wait == IdleWait::Short => cost.min(ESSENTIAL),
                    1..=MOST_ALIKE => cost.min(SWEEP),
                    _ => cost,
                };
                self.push(Candidate { cost, ..same });
                self.push(other);
            }
        }
    }

    /// Faults lead to back-offs, and a stop is likeliest to overrun as one begins. The idle end is a long wait too.
    pub(super) fn stop_in_longest_waits(&mut self, parent: &Candidate, run: &Recording) {
        let waits = run.moments.windows(2).map(|pair| (pair[1].now - pair[0].now, &pair[0]));
        let mut waits: Vec<_> =
            waits.filter(|(wait, moment)| *wait > 0 && moment.tick >= parent.tick && moment.can_stop).collect();
        waits.sort_by_key(|(wait, _)| Reverse(*wait));
        for (_, moment) in waits.into_iter().take(2) {
            let change = Change::Release(Release::stop(moment.at));
            self.push(Candidate { change, cost: 0, tick: moment.tick, ..parent.clone() });
        }
    }

    /// Something arrives during a long drain: each kind of step that is pending at `moment` beats the others.
    fn overtake(&mut self, parent: &Candidate, run: &Recording, moment: &Moment) {
        let mut pending: Vec<Key> = Vec::new();
        for step in &run.steps[1..] {
            let is_open = step.owner == Owner::Strategy && !step.info.is_timer() && !step.info.is_turn;
            let is_new = pending.iter().all(|known| known.kind != step.info.key.kind);
            if is_open && (step.created..step.ended).contains(&moment.tick) && is_new {
                pending.push(step.info.key);
            }
        }
        for &step in pending.iter().filter(|_| pending.len() > 1) {
            self.push(Candidate {
                change: Change::StopThen(moment.at, step),
                cost: SWEEP,
                tick: moment.tick,
                ..parent.clone()
            });
        }
    }
}
