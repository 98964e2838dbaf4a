//! Random orders, for bugs that need more deviations than the frontier reaches. Half are a swarm, and half are sampled.

use std::sync::Arc;

use fastrand::Rng;

use super::sampling::Sampling;
use super::swarm::{Swarm, any_scale};
use super::{Proposer, Trial};
use crate::model::{Deviations, IdleWait, Millis, Moment, Names, Plan, Position, Profile, Recording};

#[derive(Clone, Copy)]
struct StopMoment {
    at: Position,
    tick: u64,
    idle_wait: IdleWait,
}

pub(super) struct RandomOrders {
    rng: Rng,
    /// Where the stop request lands: each group equally often, however rare its kind of moment is in the run.
    stops: Vec<Vec<StopMoment>>,
    /// How far past its moment it may land.
    longest_delay: Millis,
    pub(super) runs: u64,
    /// What they have cost up to their stop requests.
    pub(super) ticks: u64,
}

impl RandomOrders {
    pub(super) fn new(seed: u64, profile: &Profile) -> RandomOrders {
        let longest_delay = if profile.owns_clock { 10_000 } else { 100 };
        RandomOrders { rng: Rng::with_seed(seed), stops: Vec::new(), longest_delay, runs: 0, ticks: 0 }
    }

    pub(super) fn add_stops(&mut self, groups: &[Vec<Moment>], idle_wait: IdleWait) {
        let stops = |group: &Vec<Moment>| -> Vec<StopMoment> {
            group.iter().map(|moment| StopMoment { at: moment.at, tick: moment.tick, idle_wait }).collect()
        };
        match idle_wait {
            // The idle tail of a run counts as one kind.
            IdleWait::Long => self.stops.push(groups.iter().flat_map(stops).collect()),
            IdleWait::Short => {
                // A real program spends nearly all of its time waiting, so those moments count twice.
                let waiting = groups.iter().filter(|group| group[0].at.polls.is_none());
                self.stops.extend(groups.iter().chain(waiting).map(stops));
            }
        }
        self.stops.retain(|group| !group.is_empty());
    }

    fn draw_stop(&mut self) -> Option<StopMoment> {
        let rng = &mut self.rng;
        let group = rng.choice(&self.stops)?;
        let mut stop = *rng.choice(group)?;
        match rng.u8(..8) {
            0 => stop.at.polls = Some(rng.u32(..4)),
            1 => stop.at.after += any_scale(rng, self.longest_delay),
            2 if stop.at.after > 0 => stop.at.after -= any_scale(rng, stop.at.after),
            _ => {}
        }
        Some(stop)
    }
}

impl Proposer for RandomOrders {
    fn next(&mut self, _: &mut Arc<Names>) -> Option<Trial> {
        let (stop, seed) = (self.draw_stop(), self.rng.u64(..));
        self.runs += 1;
        self.ticks += stop.map_or(0, |stop| stop.tick);
        let ops = stop.map(|stop| Deviations::stop_at(stop.at).ops()).unwrap_or_default();
        let plan = if seed.is_multiple_of(2) {
            Plan::under(Swarm::new(seed), ops)
        } else {
            Plan::under(Sampling::new(seed), ops)
        };
        Some(Trial::new(self.runs, Plan { idle_wait: stop.map_or(IdleWait::Short, |stop| stop.idle_wait), ..plan }))
    }

    /// Nothing: what one worker learnt from its own runs would set it apart from the others.
    fn learn(&mut self, _: &Recording) {}
}
