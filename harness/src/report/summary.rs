//! What a pass covered.

use std::fmt;
use std::time::Duration;

use crate::model::{Brief, Printable, Profile, Worst};

/// What a passing search covered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Summary {
    /// How many runs were made.
    pub runs: u64,
    /// How many of them saw the stop request.
    pub stopped_runs: u64,
    /// The earliest time at which a stop request landed.
    #[cfg_attr(feature = "serde", serde(rename = "first_stop_ms", with = "crate::model::millis_serde"))]
    pub first_stop: Duration,
    /// The latest.
    #[cfg_attr(feature = "serde", serde(rename = "last_stop_ms", with = "crate::model::millis_serde"))]
    pub last_stop: Duration,
    /// The longest time from the stop request to the end of the last bounded wait, or else of the test body.
    #[cfg_attr(feature = "serde", serde(rename = "slowest_stop_ms", with = "crate::model::millis_serde"))]
    pub slowest_stop: Duration,
    /// How many distinct moments the baseline run has.
    pub moments: u64,
    /// At how many of them the stop request was tried.
    pub moments_swept: u64,
    /// For each kind of operation, how many stop requests met one in flight.
    pub in_flight: Vec<Count>,
    /// Decisions that are no failure, such as aborted receives, over all runs.
    pub decisions: Vec<Count>,
    /// The worst cases that fakes have measured, such as a platform's slowest stop.
    pub worst: Vec<Worst>,
    /// Every order within the stated bounds was tried.
    pub exhaustive: bool,
    /// How many saved failures were replayed first, and passed.
    pub saved_failures: u64,
    /// What the search controlled.
    pub level: Level,
    /// What the pass did not check, and what else there is to know about it.
    pub notes: Vec<String>,
    /// The notes that make the pass mean less than it seems to.
    pub caveats: Vec<String>,
}

/// A total, by name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Count {
    /// Such as `jobs.receive`.
    pub name: String,
    /// The total.
    pub count: u64,
}

impl Summary {
    /// How many stop requests met this operation in flight.
    pub fn stops_during(&self, operation: &str) -> u64 {
        total(&self.in_flight, operation)
    }

    /// How many times the program made this decision.
    pub fn times_decided(&self, decision: &str) -> u64 {
        total(&self.decisions, decision)
    }
}

fn total(counts: &[Count], name: &str) -> u64 {
    counts.iter().find(|count| count.name == name).map_or(0, |count| count.count)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = if self.runs == 1 { "run" } else { "runs" };
        let reach = if self.exhaustive { ", exhaustively" } else { "" };
        write!(f, "passed {} {runs}{reach} ({})", self.runs, self.level)?;
        if self.saved_failures > 0 {
            // On the real clock, a race that did not recur may still be there.
            let verdict = if self.level.real_time { "did not recur" } else { "now pass" };
            write!(f, "\n  saved failures that {verdict}: {}", self.saved_failures)?;
        }
        if self.stopped_runs > 0 {
            let (first, last) = (Brief(self.first_stop), Brief(self.last_stop));
            write!(f, "\n  stop requests: {}, from {first} to {last}", self.stopped_runs)?;
            if self.moments_swept > 0 {
                write!(f, ", at {} of the baseline run's {} distinct moments", self.moments_swept, self.moments)?;
            }
            write!(f, "\n  slowest stop: {}", Brief(self.slowest_stop))?;
        }
        for Worst { name, time, detail } in &self.worst {
            write!(f, "\n  worst {}: {} {}", Printable(name), Brief(*time), Printable(detail))?;
        }
        for (title, counts) in [("in flight at the stop", &self.in_flight), ("decisions", &self.decisions)] {
            let counts: Vec<String> =
                counts.iter().map(|of| format!("{} ({})", Printable(&of.name), of.count)).collect();
            if !counts.is_empty() {
                write!(f, "\n  {title}: {}", counts.join(", "))?;
            }
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {}", Printable(note)))
    }
}

/// What a search controlled, beyond the stop moment, the fakes, the test body's turn and `point`s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Level {
    /// Built with `--cfg tokio_unstable`, so that tokio's own coins were seeded.
    pub hooked: bool,
    /// The program used the tokio drop-in, so that the search ordered its tasks.
    pub drop_in: bool,
    /// The runs were on the real clock.
    pub real_time: bool,
}

impl Level {
    pub(crate) fn of(profile: &Profile, drop_in: bool) -> Level {
        Level { hooked: cfg!(tokio_unstable), drop_in, real_time: !profile.owns_clock }
    }

    /// Whether the same choices give the same run.
    pub(crate) fn is_exact(&self) -> bool {
        !self.real_time
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.hooked, self.drop_in) {
            (false, false) => "plain level",
            (true, false) => "hooked level",
            (false, true) => "drop-in level",
            (true, true) => "hooked and drop-in levels",
        })?;
        f.write_str(if self.real_time { ", in real time" } else { "" })
    }
}
