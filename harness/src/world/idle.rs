//! When a run that nobody stops has shown all that it has to show.
//!
//! Progress is the first event of a kind, or one about a new item. A repeat, such as an empty poll, is none.

use crate::model::{Clock, IdleLimit, Millis, Plan, Timestamp};

/// An idle loop with more ticks than this gets a quarter of the time.
const BUSY_LOOP: u64 = 2000;

pub(super) struct IdleTimer {
    last_progress: Timestamp,
    /// How often there has been progress since the start, which is the first.
    times: u64,
    not_before: Millis,
}

impl IdleTimer {
    pub(super) fn new(plan: &Plan) -> IdleTimer {
        IdleTimer { last_progress: Timestamp::default(), times: 0, not_before: plan.stop_not_before }
    }

    pub(super) fn progressed(&mut self, clock: &Clock) {
        self.last_progress = clock.read();
        self.times += 1;
    }

    #[inline(always)]
    pub(super) fn last_tick(&self) -> u64 {
        self.last_progress.tick
    }

    pub(super) fn times(&self) -> u64 {
        self.times
    }

    /// When the run will have been idle for long enough.
    pub(super) fn runs_out(&self, limit: &IdleLimit, clock: &Clock) -> Millis {
        let end = match clock.ticks - self.last_progress.tick {
            ticks if ticks >= limit.ticks => clock.now,
            ticks if ticks >= BUSY_LOOP => self.last_progress.time + limit.time / 4,
            _ => self.last_progress.time + limit.time,
        };
        if end < self.not_before { self.not_before } else { end }
    }
}
