//! The default search, from simple to strange. It shares its runs between two proposers.
//!
//! The [`Frontier`] makes the baseline run, the sweep of stop moments, and then runs with more and more deviations. Once
//! the sweep is done, every other run comes from [`RandomOrders`].

mod frontier;
mod sweep;
mod variations;

use std::sync::Arc;

use super::random_orders::RandomOrders;
use super::{Method, OnFailure, Proposer, Reach, Trial, coin_seed};
use crate::model::{Coins, Names, Observe, Profile, Recording, Violation};
use crate::search::budget::Budget;
use crate::search::coverage::Coverage;
use crate::search::{Settings, Shard};
use frontier::{ESSENTIAL, Frontier, SWEEP};

const DEFAULT_RUNS: u64 = 500;
/// The default grows so that this many runs follow the sweep, up to a limit.
const RUNS_AFTER_SWEEP: u64 = 250;
const MOST_DEFAULT_RUNS: u64 = 5000;
/// A sweep that is longer than this leaves every fourth run to a random order.
const SWEEP_ALONE: u64 = 400;
/// Long runs end a default search early, once the first moment of each kind has been tried.
const DEFAULT_TICKS: u64 = 600_000;

pub(crate) fn method() -> Method {
    Method::new(Reach::Sample, |settings, profile| {
        (0..settings.threads)
            .map(|thread| DefaultSearch::new(settings, profile, Shard::of_thread(thread, settings.threads)))
            .collect()
    })
}

pub(super) struct DefaultSearch {
    frontier: Frontier,
    random: RandomOrders,
    latest_is_random: bool,
    fixed_runs: Option<u64>,
    seed: u64,
    shard: Shard,
    thread: Shard,
    runs: u64,
    sweep_ended: u64,
    /// What the runs have cost after their stop requests. It is estimated from observed runs alone, so that every
    /// shard ends at the same run.
    tails: u64,
}

impl DefaultSearch {
    pub(super) fn new(settings: &Settings, profile: &Profile, thread: Shard) -> DefaultSearch {
        DefaultSearch {
            frontier: Frontier::new(),
            random: RandomOrders::new(settings.seed, profile),
            latest_is_random: false,
            fixed_runs: settings.runs.or(Budget::of(profile).runs),
            seed: settings.seed,
            shard: settings.shard,
            thread,
            runs: 0,
            sweep_ended: 0,
            tails: 0,
        }
    }

    fn ticks(&self) -> u64 {
        self.frontier.ticks + self.random.ticks + self.tails
    }

    /// The next run of the whole search, whichever worker owns it.
    fn next_of_any(&mut self, names: &mut Arc<Names>) -> Option<Trial> {
        let cheapest = self.frontier.cheapest();
        if cheapest <= SWEEP {
            self.sweep_ended = self.runs + 1;
        }
        let most =
            self.fixed_runs.unwrap_or((self.sweep_ended + RUNS_AFTER_SWEEP).clamp(DEFAULT_RUNS, MOST_DEFAULT_RUNS));
        if self.runs >= most || (self.fixed_runs.is_none() && self.ticks() >= DEFAULT_TICKS && cheapest > ESSENTIAL) {
            return None;
        }
        self.runs += 1;
        self.tails += self.frontier.mean_tail();
        let is_frontiers_turn = match cheapest {
            ..=SWEEP if cheapest > ESSENTIAL && self.starves_random_orders() => false,
            ..=SWEEP => self.runs <= SWEEP_ALONE || !self.runs.is_multiple_of(4),
            _ => self.runs.is_multiple_of(2),
        };
        let planned = if is_frontiers_turn { self.frontier.next(names) } else { None };
        self.latest_is_random = planned.is_none();
        planned.or_else(|| self.random.next(names))
    }

    /// Whether a sweep of very long runs is about to spend the budget before any random order has had a try.
    fn starves_random_orders(&self) -> bool {
        self.ticks() > DEFAULT_TICKS / 4
            && self.random.runs < RUNS_AFTER_SWEEP / 2
            && self.random.ticks < self.ticks() / 8
    }
}

impl Proposer for DefaultSearch {
    fn next(&mut self, names: &mut Arc<Names>) -> Option<Trial> {
        loop {
            let mut trial = self.next_of_any(names)?;
            (trial.number, trial.is_baseline) = (self.runs, self.runs == 1);
            trial.counts = self.shard.deal(self.runs - 1).and_then(|run| self.thread.deal(run)).is_some();
            if self.runs > 1 {
                trial.plan.coins = Coins::Tossed { seed: coin_seed(self.seed, self.runs) };
            }
            // Every worker makes the runs that others are planned from, so that all plan alike.
            if trial.counts || trial.plan.observe != Observe::Nothing {
                return Some(trial);
            }
        }
    }

    fn learn(&mut self, run: &Recording) {
        if !self.latest_is_random {
            self.frontier.learn(run);
            self.frontier.new_stops.drain(..).for_each(|stops| self.random.add_stops(&stops.groups, stops.idle_wait));
        }
    }

    fn on_failure(&self, run: &Recording) -> OnFailure {
        if self.latest_is_random { OnFailure::Shrink } else { self.frontier.on_failure(run) }
    }

    fn conclude(&self, coverage: &mut Coverage) -> Result<(), Violation> {
        self.frontier.conclude(coverage)
    }
}
