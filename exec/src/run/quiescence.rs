//! Decides when a run that nothing has stopped has shown all that it has to show.

use std::time::Duration;

use winddown_os::tree::Disposition;

use super::monitor::Elapsed;
use crate::settings::Subject;
use crate::state::Run;

/// A silence this long may be a job.
pub const PAUSE: Duration = Duration::from_millis(50);
/// The fakes know when the work that they gave is done. Any other work shows only by its silence.
const KNOWN_END: Duration = Duration::from_millis(50);
const GUESSED_END: Duration = Duration::from_secs(1);
/// A program that keeps polling or printing is given this many times as long, and one that is never idle, this many.
const POLLING_FACTOR: u32 = 5;
const BUSY_FACTOR: u32 = 30;
/// How much longer than `--start-within` a start may take if the program is computing all the while.
const BUSY_START: Duration = Duration::from_secs(120);

pub struct Quiescence<'r> {
    subject: &'r Subject,
    active_at: Elapsed,
    progressed_at: Elapsed,
    done_at: Option<Elapsed>,
    is_paused: bool,
}

impl<'r> Quiescence<'r> {
    pub fn new(subject: &'r Subject) -> Self {
        let start = Elapsed::default();
        Quiescence { subject, active_at: start, progressed_at: start, done_at: None, is_paused: false }
    }

    /// Takes in what has happened since the last call.
    pub fn note(&mut self, run: &Run, now: Elapsed) {
        if run.active.take() {
            (self.active_at, self.is_paused) = (now, false);
        } else if !self.is_paused && now.since(self.active_at).idle >= PAUSE {
            self.is_paused = true;
            run.program.event("pause").record();
        }
        if run.progressed.take() {
            self.progressed_at = now;
        }
    }

    /// Whether the program has had long enough to touch a fake.
    pub fn start_is_overdue(&mut self, now: Elapsed) -> bool {
        self.done_at = None;
        let waited = now.since(self.progressed_at);
        waited.idle >= self.subject.start_within || waited.total >= self.subject.start_within + BUSY_START
    }

    /// Whether work has been under way for so long that the stop should meet it as it is.
    pub fn work_is_overdue(&mut self, now: Elapsed) -> bool {
        self.done_at = None;
        now.since(self.progressed_at).total >= self.subject.grace
    }

    /// Whether nothing more is to be expected, now that the fakes' work is done.
    pub fn is_reached(&mut self, now: Elapsed, sigterm: impl FnOnce() -> Disposition) -> bool {
        let subject = self.subject;
        let gives_work = !subject.sqs.is_empty() || subject.http || subject.child.is_some();
        let quiet = if gives_work && subject.tcp.is_empty() { KNOWN_END } else { GUESSED_END };
        let done_for = now.since(*self.done_at.get_or_insert(now));
        let is_over = now.since(self.active_at).idle.min(done_for.idle) >= quiet
            || done_for.idle >= quiet * POLLING_FACTOR
            || done_for.total >= quiet * BUSY_FACTOR;
        // If nothing will mark the end of its start, a silent program with no handler yet may only be slow to start.
        let may_be_starting = !gives_work && subject.ready.is_none() && now.total < subject.start_within;
        is_over && !(may_be_starting && sigterm() == Disposition::Default)
    }
}
