//! How far a run has got.

use super::quiet::Mark;
use crate::time::Millis;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    #[default]
    Running,
    /// The program is to be killed at the next boundary.
    Doomed,
    /// The killed program's runtime is being dropped.
    CutOff,
    /// The test body has returned, and cancelled tasks are noticing it.
    Settling,
    /// Leftover tasks run on, to show what they touch.
    Lingering,
    /// The host is dropping the leftover tasks, as `#[tokio::main]` does.
    Dropping,
    Over,
}

/// The plain facts of one run.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) phase: Phase,
    pub(crate) now: Millis,
    pub(crate) beat: u64,
    pub(crate) polls: u64,
    /// The last event or move of the clock, as trace length and time, and the polls up to it.
    pub(crate) anchored: (usize, Millis, u64),
    /// The boundary at which the strategy was last asked to pick, and whether the tasks were idle.
    pub(crate) asked: Option<((usize, Millis, u64, usize), bool)>,
    pub(crate) instant: super::observe::Instant,
    pub(crate) news: Mark,
    pub(crate) news_count: u64,
    /// The beat of the last news before the stop request.
    pub(crate) news_before_stop: u64,
    pub(crate) listening: bool,
    pub(crate) stop: Option<Mark>,
    pub(crate) stop_seen: bool,
    /// The stop request landed because the run had gone quiet.
    pub(crate) stopped_at_rest: bool,
    pub(crate) events_at_stop: usize,
    pub(crate) tasks_at_stop: u32,
    /// The latest stop request, end of a bound or change of phase. Limits count from here.
    pub(crate) milestone: Mark,
    /// When the last bounded wait ended, or else the test body.
    pub(crate) stopped_at: Option<Millis>,
    pub(crate) epoch: u32,
    pub(crate) tasks: u32,
    pub(crate) lingers: bool,
    /// No task is polled after the exit, whichever checks would like to see them.
    pub(crate) exits_at_once: bool,
    /// That kept some check from seeing them.
    pub(crate) leftovers_unseen: bool,
    pub(crate) allows_panics: bool,
    pub(crate) uses_drop_in: bool,
    /// The driver is parked, so a call from another thread must wake it.
    pub(crate) asleep: bool,
    /// The driver wants the boundary after each event, and not only after one that a script waits for.
    pub(crate) attentive: bool,
    /// The watchdog saw no progress, and wants polls counted until the tasks are idle.
    pub(crate) nudged: bool,
    /// The run waits for its set-up or tear-down.
    pub(crate) aside: bool,
    /// A reading of the real clock and the run's time at it, if the driver has given one.
    pub(crate) real_origin: Option<(std::time::Instant, Millis)>,
    /// The time that a busy machine has taken from the run, if the driver measures it.
    pub(crate) stalled: Option<Millis>,
    /// The hooks of the exit are running.
    pub(crate) judging: bool,
    /// Steps below this id existed when the run last stalled.
    pub(crate) stall_mark: u32,
}
