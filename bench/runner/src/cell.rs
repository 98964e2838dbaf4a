//! The searches of one twin under one set-up and profile, and the figures drawn from them.

use std::time::Duration;

use bench_protocol::{Job, Search, Twin};

use crate::options::Profile;

pub struct Cell {
    pub profile: Profile,
    pub job: Job,
    pub searches: Vec<Search>,
}

/// The cost of catching a bug. After a miss it is only a lower bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost<T> {
    pub missed: bool,
    pub amount: T,
}

pub struct Spread<T> {
    pub median: Cost<T>,
    pub worst: Cost<T>,
}

impl Cell {
    pub fn runs(&self) -> u64 {
        self.searches.iter().map(|search| search.runs).sum()
    }

    pub fn runs_per_second(&self) -> f64 {
        let elapsed: Duration = self.searches.iter().map(|search| search.elapsed).sum();
        self.runs() as f64 / elapsed.as_secs_f64()
    }

    pub fn handled_per_run(&self) -> f64 {
        self.searches.iter().map(|search| search.handled).sum::<u64>() as f64 / self.runs() as f64
    }

    /// Searches with the wrong verdict: misses on a buggy twin, false alarms on a fixed one.
    pub fn wrong(&self) -> impl Iterator<Item = &Search> {
        self.searches.iter().filter(|search| !self.is_right(search))
    }

    fn is_right(&self, search: &Search) -> bool {
        match (self.job.twin, &search.failure) {
            (Twin::Buggy, Some(failure)) => failure.harm == self.job.subject.harm(),
            (Twin::Fixed, None) => true,
            _ => false,
        }
    }

    pub fn time_to_catch(&self) -> Spread<Duration> {
        self.spread(|search, missed| if missed { self.job.cap } else { search.elapsed })
    }

    pub fn runs_to_catch(&self) -> Spread<u64> {
        self.spread(|search, _| search.failure.as_ref().and_then(|failure| failure.found_in_run).unwrap_or(search.runs))
    }

    fn spread<T: Ord + Copy>(&self, amount: impl Fn(&Search, bool) -> T) -> Spread<T> {
        let cost = |search| {
            let missed = !self.is_right(search);
            Cost { missed, amount: amount(search, missed) }
        };
        let mut costs: Vec<_> = self.searches.iter().map(cost).collect();
        costs.sort();
        Spread { median: costs[(costs.len() - 1) / 2], worst: costs[costs.len() - 1] }
    }
}

#[cfg(test)]
mod tests {
    use bench_protocol::{Failure, Harm, Setup, Subject};

    use super::*;

    const CAP: Duration = Duration::from_secs(1);

    fn cell(twin: Twin, searches: &[(u64, Option<Harm>)]) -> Cell {
        let search = |&(millis, harm): &(u64, Option<Harm>)| Search {
            runs: millis,
            handled: 0,
            elapsed: Duration::from_millis(millis),
            failure: harm.map(|_| Failure { harm, message: String::new(), found_in_run: None }),
        };
        let job = Job { setup: Setup::Bare, subject: Subject::Small, twin, seeds: 3, cap: CAP, allowance: CAP };
        Cell { profile: Profile::Dev, job, searches: searches.iter().map(search).collect() }
    }

    #[test]
    fn a_failure_for_another_reason_is_a_miss_at_the_cap() {
        let lost = Some(Harm::LostWork);
        let cell = cell(Twin::Buggy, &[(1, Some(Harm::Overrun)), (7, lost), (3, lost)]);
        let time = cell.time_to_catch();
        assert_eq!(cell.wrong().count(), 1);
        assert_eq!(time.median, Cost { missed: false, amount: Duration::from_millis(7) });
        assert_eq!(time.worst, Cost { missed: true, amount: CAP });
    }

    #[test]
    fn any_failure_of_a_fixed_twin_is_a_false_alarm() {
        let cell = cell(Twin::Fixed, &[(1, Some(Harm::LostWork)), (1, None)]);
        assert_eq!(cell.wrong().count(), 1);
    }
}
