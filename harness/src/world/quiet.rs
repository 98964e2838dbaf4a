//! When a run that nobody stops has shown all that it has to show.
//!
//! A beat is a released step or a move of the clock. Limits in beats keep a fast ticker affordable, and unlike
//! seconds they are the same on every machine.

use crate::time::Millis;

/// How long a calm run waits for news before the stop request lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Patience {
    pub(crate) time: Millis,
    pub(crate) beats: u64,
    /// Ends a run whose news never does.
    pub(crate) total_beats: u64,
}

impl Patience {
    /// Long enough for one empty long poll.
    pub(crate) const SHORT: Patience = Patience { time: 25_000, beats: 64, total_beats: 20_000 };
    pub(crate) const LONG: Patience = Patience { time: 3_600_000, beats: 100_000, total_beats: 500_000 };
    pub(crate) const ENDLESS: Patience = Patience { time: 1 << 50, beats: 1 << 60, total_beats: 1 << 60 };
    /// On the real clock somebody is waiting for it.
    pub(crate) const REAL_SHORT: Patience = Patience { time: 250, beats: 1000, total_beats: 5000 };
    pub(crate) const REAL_LONG: Patience = Patience { time: 2000, beats: 10_000, total_beats: 20_000 };

    /// An idle loop with more beats than this gets a quarter of the time.
    const BUSY_LOOP: u64 = 2000;

    /// When the quiet since `news` has lasted long enough.
    pub(crate) fn ends(self, news: Mark, now: Mark) -> Millis {
        match now.beat - news.beat {
            beats if beats >= self.beats => now.time,
            beats if beats >= Self::BUSY_LOOP => news.time + self.time / 4,
            _ => news.time + self.time,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mark {
    pub(crate) time: Millis,
    pub(crate) beat: u64,
}
