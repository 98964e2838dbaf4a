//! Tells the instants at which a periodic timer fires from those at which something else happens.
//!
//! Beside one ticker, an odd gap shows an event. Beside two, the gaps drift and nearly every one is odd. So the
//! instants are first sorted into series with a constant period, and a gap is then known by the series at its ends.

use crate::model::{Digest, Millis};

/// With fewer instants than this, it is cheap to try them all.
const FEWEST_INSTANTS: usize = 128;
const SHORTEST_SERIES: u64 = 6;
const MOST_SERIES: u64 = 32;
/// How many earlier instants are tried as the neighbour of each.
const NEIGHBOURS: usize = 32;
/// The tries allowed beyond one for each instant, so that a run with no periodic timer costs little.
const SPARE_TRIES: usize = 2000;

pub(super) struct PeriodicTimers {
    times: Vec<Millis>,
    /// For each instant, the series that it is part of. One that begins or ends a series is in none.
    series: Vec<Option<Digest>>,
}

impl PeriodicTimers {
    /// `times` rise, and nothing is known of what would have followed `end`.
    pub(super) fn of(times: Vec<Millis>, end: Millis) -> PeriodicTimers {
        let mut timers = PeriodicTimers { series: vec![None; times.len()], times };
        let known = timers.times.partition_point(|time| *time < end);
        if known >= FEWEST_INSTANTS {
            timers.find_series(known, end);
        }
        timers
    }

    /// What sets the gap before this instant, and the one after it, apart from others.
    pub(super) fn gaps(&self, index: usize) -> (u64, u64) {
        let (now, own) = (self.times[index], self.series[index]);
        let before = match (own, index) {
            (_, 0) => now,
            (Some(own), _) if self.series[index - 1].is_some() => own.0,
            _ => now - self.times[index - 1],
        };
        let after = match (own, self.series.get(index + 1)) {
            (_, None) => 0,
            (Some(own), Some(Some(next))) => own.with(next.0).0,
            _ => self.times[index + 1] - now,
        };
        (before, after)
    }

    /// Works back from the end, where a run is at its quietest.
    fn find_series(&mut self, known: usize, end: Millis) {
        let (mut tries, mut found, mut edges) = (0..known + SPARE_TRIES, 0, Vec::new());
        for index in (0..known).rev() {
            if self.series[index].is_some() {
                continue;
            }
            let neighbours = (0..index).rev().filter(|&earlier| self.series[earlier].is_none()).take(NEIGHBOURS);
            let mut periods = neighbours.zip(&mut tries).map(|(earlier, _)| self.times[index] - self.times[earlier]);
            if let Some(period) = periods.find(|&period| self.recurs(self.times[index], period)) {
                found += 1;
                let (first, last) = self.mark(index, period, found);
                edges.push(first);
                edges.extend((self.times[last] + period < end).then_some(last));
            }
            if tries.is_empty() || found == MOST_SERIES {
                break;
            }
        }
        edges.into_iter().for_each(|edge| self.series[edge] = None);
    }

    fn recurs(&self, time: Millis, period: Millis) -> bool {
        let occurs = |back: u64| time.checked_sub(back * period).is_some_and(|time| self.index_of(time).is_some());
        (2..SHORTEST_SERIES).all(occurs)
    }

    fn index_of(&self, time: Millis) -> Option<usize> {
        self.times.binary_search(&time).ok()
    }

    /// Marks the whole series through `member`, and gives its first instant and its last.
    fn mark(&mut self, member: usize, period: Millis, number: u64) -> (usize, usize) {
        let mut last = member;
        while let Some(later) = self.index_of(self.times[last] + period) {
            last = later;
        }
        let (mut first, mut due) = (last, self.times[last]);
        for index in (0..=last).rev() {
            if self.times[index] < due {
                break;
            }
            if self.times[index] == due {
                self.series[index] = Some(self.series[index].unwrap_or(Digest::EMPTY).with(number));
                (first, due) = (index, due.checked_sub(period).unwrap_or(Millis::MAX));
            }
        }
        (first, last)
    }
}
