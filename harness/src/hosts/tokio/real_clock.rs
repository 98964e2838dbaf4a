//! The test body on tokio's real clock, with real sockets.

use super::{RunAttempt, TokioHost};
use crate::model::{Cost, IdleLimit, Limits, Profile};

/// How a test asks for this host, for the messages of what cannot run under the paused clock.
pub(in crate::hosts) const UNPAUSED: &str =
    "the real clock, with `#[winddown::test(real_time)]` or `Search::new().real_time()`";

/// Somebody is waiting for every millisecond.
const PROFILE: Profile = Profile {
    owns_clock: false,
    repeats: false,
    has_unseen_io: true,
    cost: Cost::Milliseconds,
    limits: Limits {
        short_idle: IdleLimit { time: 250, ticks: 1000, total_ticks: 5000 },
        long_idle: IdleLimit { time: 2000, ticks: 10_000, total_ticks: 20_000 },
        hang: 60_000,
        linger: 50,
    },
};

pub(crate) fn host(program: RunAttempt) -> TokioHost {
    TokioHost::new(PROFILE, program)
}
