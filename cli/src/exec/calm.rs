//! Decides when a run that nothing has stopped has shown all that it has to show.

use std::time::Duration;

use super::hub::Hub;
use super::subject::Subject;
use super::watch::Elapsed;

/// A silence this long may be a job.
pub const PAUSE: Duration = Duration::from_millis(50);
/// The fakes know when the work that they gave is done. Any other work shows only by its silence.
const KNOWN_END: Duration = Duration::from_millis(50);
const GUESSED_END: Duration = Duration::from_secs(1);
/// A program that keeps polling or printing is given this many times as long, and one that is never idle, this many.
const CHATTY: u32 = 5;
const RESTLESS: u32 = 30;
/// How much longer than `--start-within` a start may take if the program is computing all the while.
const BUSY_START: Duration = Duration::from_secs(120);

pub struct Calm {
    quiet: Duration,
    grace: Duration,
    start_within: Duration,
    /// Nothing that the program is given or prints will mark the end of its start.
    start_is_unmarked: bool,
    active_at: Elapsed,
    progressed_at: Elapsed,
    done_at: Option<Elapsed>,
    is_paused: bool,
}

impl Calm {
    pub fn new(subject: &Subject) -> Calm {
        let gives_work = !subject.sqs.is_empty() || subject.http || subject.child.is_some();
        let quiet = if gives_work && subject.tcp.is_empty() { KNOWN_END } else { GUESSED_END };
        let (active_at, progressed_at, done_at, is_paused) = Default::default();
        Calm {
            quiet,
            grace: subject.grace,
            start_within: subject.start_within,
            start_is_unmarked: !gives_work && subject.ready.is_none(),
            active_at,
            progressed_at,
            done_at,
            is_paused,
        }
    }

    /// Takes in what has happened since the last call.
    pub fn note(&mut self, hub: &Hub, now: Elapsed) {
        if hub.active.take() {
            (self.active_at, self.is_paused) = (now, false);
        } else if !self.is_paused && now.since(self.active_at).idle >= PAUSE {
            self.is_paused = true;
            hub.program.event("pause").record();
        }
        if hub.progressed.take() {
            self.progressed_at = now;
        }
    }

    /// Whether the program has had long enough to touch a fake.
    pub fn start_is_overdue(&mut self, now: Elapsed) -> bool {
        self.done_at = None;
        let waited = now.since(self.progressed_at);
        waited.idle >= self.start_within || waited.total >= self.start_within + BUSY_START
    }

    /// Whether a program that is silent and has no handler yet may only be slow to start.
    pub fn may_be_starting(&self, now: Elapsed) -> bool {
        self.start_is_unmarked && now.total < self.start_within
    }

    /// Whether work has been under way for so long that the stop should meet it as it is.
    pub fn work_is_overdue(&mut self, now: Elapsed) -> bool {
        self.done_at = None;
        now.since(self.progressed_at).total >= self.grace
    }

    /// Whether nothing more is to be expected, now that the fakes' work is done.
    pub fn is_over(&mut self, now: Elapsed) -> bool {
        let done_for = now.since(*self.done_at.get_or_insert(now));
        now.since(self.active_at).idle.min(done_for.idle) >= self.quiet
            || done_for.idle >= self.quiet * CHATTY
            || done_for.total >= self.quiet * RESTLESS
    }
}
