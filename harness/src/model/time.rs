//! Virtual time. Like tokio's timers, it counts whole milliseconds.

use std::fmt;
use std::ops::{Range, RangeFrom, RangeInclusive};
use std::time::Duration;

/// Milliseconds since the start of a run, or a length of time in them.
pub(crate) type Millis = u64;

pub(crate) const NEVER: Millis = Millis::MAX;

/// `min`, which costs several calls in the unoptimised builds that most users run.
#[inline(always)]
pub(crate) fn sooner(one: Millis, other: Millis) -> Millis {
    if one < other { one } else { other }
}

/// About 30 years: as good as for ever, yet safe to add to.
const LONGEST: Millis = 1_000_000_000_000;

/// Rounds up, as tokio's timers do.
pub(crate) fn millis(duration: Duration) -> Millis {
    let rest = duration.subsec_nanos().div_ceil(1_000_000) as Millis;
    if duration.as_secs() >= LONGEST / 1000 { LONGEST } else { duration.as_secs() * 1000 + rest }
}

/// When a step may happen, counted from now. The search picks the moment.
///
/// | Written as | Meaning |
/// |---|---|
/// | `a` | after exactly `a` |
/// | `a..=b` or `a..b` | at any moment in the range; in the baseline run, at `a` |
/// | `a..` | at any moment from `a` on, or never; in the baseline run, never |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub(crate) earliest: Millis,
    pub(crate) latest: Millis,
}

impl Window {
    /// At this instant, before or after anything else that is due.
    pub const NOW: Window = Window::millis(0, 0);

    /// At any moment, or never.
    pub const ANY_TIME: Window = Window::millis(0, NEVER);

    /// From `earliest` to `latest` milliseconds, both included.
    ///
    /// # Panics
    /// If `latest` is before `earliest`.
    #[track_caller]
    pub const fn millis(earliest: u64, latest: u64) -> Window {
        assert!(earliest <= latest, "winddown: this range of times ends before it starts");
        Window { earliest, latest }
    }

    /// The shortest wait.
    pub fn earliest(self) -> Duration {
        Duration::from_millis(self.earliest)
    }

    /// The longest wait, or `None` if the step may never happen.
    pub fn latest(self) -> Option<Duration> {
        (self.latest != NEVER).then(|| Duration::from_millis(self.latest))
    }
}

impl From<Duration> for Window {
    fn from(exactly: Duration) -> Self {
        let exactly = millis(exactly);
        Window::millis(exactly, exactly)
    }
}

impl From<RangeInclusive<Duration>> for Window {
    #[track_caller]
    fn from(range: RangeInclusive<Duration>) -> Self {
        Window::millis(millis(*range.start()), millis(*range.end()))
    }
}

impl From<Range<Duration>> for Window {
    #[track_caller]
    fn from(range: Range<Duration>) -> Self {
        let window = Window::from(range.start..=range.end);
        Window::millis(window.earliest, window.latest.saturating_sub(1).max(window.earliest))
    }
}

impl From<RangeFrom<Duration>> for Window {
    fn from(range: RangeFrom<Duration>) -> Self {
        Window::millis(millis(range.start), NEVER)
    }
}

/// Shows a duration as reports do: `0ms`, `1.5s`, `10m`, `1h30m`.
#[derive(Clone, Copy, Debug)]
pub struct Brief(pub Duration);

impl fmt::Display for Brief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = millis(self.0);
        let seconds = |ms: Millis| format!("{}s", ms as f64 / 1000.0);
        let text = match total {
            0..1000 => format!("{total}ms"),
            1000..120_000 => seconds(total),
            _ => {
                let (hours, minutes, rest) = (total / 3_600_000, total / 60_000 % 60, total % 60_000);
                let parts = [(hours, format!("{hours}h")), (minutes, format!("{minutes}m")), (rest, seconds(rest))];
                parts.into_iter().filter(|(amount, _)| *amount > 0).map(|(_, part)| part).collect()
            }
        };
        f.pad(&text)
    }
}

pub(crate) fn brief(time: Millis) -> Brief {
    Brief(Duration::from_millis(time))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_people_write_them() {
        let shown = [0, 999, 1500, 90_000, 600_000, 5_400_010].map(|ms| brief(ms).to_string());
        assert_eq!(shown, ["0ms", "999ms", "1.5s", "90s", "10m", "1h30m0.01s"]);
    }

    #[test]
    fn fractions_round_up_and_huge_durations_are_capped() {
        assert_eq!(millis(Duration::from_micros(1001)), 2);
        assert_eq!(millis(Duration::MAX), LONGEST);
    }
}
