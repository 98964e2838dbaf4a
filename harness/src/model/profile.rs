//! All that the rest of the engine knows of a host.

use super::Millis;

/// What kind of runs a host makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Profile {
    /// Time moves only when the world says so. Otherwise it passes during polls too, and no two runs agree on it.
    pub owns_clock: bool,
    /// The same plan gives the same run, apart from coins that the program tosses.
    pub repeats: bool,
    /// The program does I/O that leaves no event, so any of its wake-ups may matter.
    pub has_unseen_io: bool,
    /// What a run costs, which sets every budget of the search.
    pub cost: Cost,
    /// How long the world waits for things.
    pub limits: Limits,
}

/// Roughly how long one run takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)]
pub enum Cost {
    Microseconds,
    Milliseconds,
    Seconds,
}

/// When the world stops waiting. Limits in ticks keep a fast timer affordable, and are the same on every machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Limits {
    /// For progress, before the stop request lands unasked: in most runs, and in those that look for late events.
    pub(crate) short_idle: IdleLimit,
    pub(crate) long_idle: IdleLimit,
    /// For the test body to return after the stop request, when no bound is in force.
    pub(crate) hang: Millis,
    /// For leftover tasks to touch something.
    pub(crate) linger: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct IdleLimit {
    pub(crate) time: Millis,
    pub(crate) ticks: u64,
    /// Ends a run whose progress never does.
    pub(crate) total_ticks: u64,
}

const FOR_EVER: Millis = 1 << 50;

impl Limits {
    /// For a host that lands the stop request itself, and has its own limit on the stop.
    pub const NONE: Limits = {
        let idle = IdleLimit { time: FOR_EVER, ticks: FOR_EVER, total_ticks: FOR_EVER };
        Limits { short_idle: idle, long_idle: idle, hang: FOR_EVER, linger: 0 }
    };
}

impl Profile {
    /// Virtual time, with nothing but fakes.
    pub const SIMULATED: Profile = Profile {
        owns_clock: true,
        repeats: true,
        has_unseen_io: false,
        cost: Cost::Microseconds,
        limits: Limits {
            // Long enough for one empty long poll.
            short_idle: IdleLimit { time: 25_000, ticks: 64, total_ticks: 20_000 },
            long_idle: IdleLimit { time: 3_600_000, ticks: 100_000, total_ticks: 500_000 },
            hang: 24 * 3_600_000,
            linger: 600_000,
        },
    };

    /// As [`Profile::SIMULATED`], where the stop request never lands unasked.
    pub(crate) const STANDALONE: Profile = {
        let Limits { hang, linger, .. } = Profile::SIMULATED.limits;
        Profile { limits: Limits { hang, linger, ..Limits::NONE }, ..Profile::SIMULATED }
    };
}
