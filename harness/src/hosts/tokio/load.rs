//! Measures the time that a busy machine takes from a run whose clock is not ours.

use std::time::{Duration, Instant};

use winddown_os::CpuTimes;

/// A timer may be this late on an idle machine.
const TIMER_SLACK: Duration = Duration::from_millis(5);

/// Must stay on the thread that it measures.
pub(super) struct LoadMeter {
    times: Option<CpuTimes>,
    /// The time at which the parked thread should wake, at the latest.
    due: Option<Instant>,
    /// What is too little to make a whole millisecond yet.
    rest: Duration,
}

impl LoadMeter {
    pub(super) fn new() -> LoadMeter {
        LoadMeter { times: CpuTimes::current(), due: None, rest: Duration::ZERO }
    }

    pub(super) fn parks_until(&mut self, due: Instant) {
        self.due = Some(due.max(Instant::now()));
    }

    /// The milliseconds lost since the last call. Oversleeping shows a suspended process or virtual machine, which
    /// the scheduler's account does not.
    pub(super) fn take(&mut self) -> u64 {
        let overslept = self.due.take().map_or(Duration::ZERO, |due| due.elapsed().saturating_sub(TIMER_SLACK));
        let times = CpuTimes::current();
        let before = std::mem::replace(&mut self.times, times);
        let waited = times.zip(before).map_or(Duration::ZERO, |(now, before)| now.queued.saturating_sub(before.queued));
        self.rest += overslept.max(waited);
        let lost = self.rest.as_millis() as u64;
        self.rest -= Duration::from_millis(lost);
        lost
    }
}
