//! Decides when a run that nothing has stopped has shown all that it has to show.

use super::*;
use crate::settings::Subject;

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
    /// The idle time at which the present silence becomes a pause, unless it has.
    pause_at: Option<Duration>,
}

impl<'r> Quiescence<'r> {
    pub fn new(subject: &'r Subject) -> Self {
        let start = Elapsed::default();
        Quiescence { subject, active_at: start, progressed_at: start, done_at: None, pause_at: Some(PAUSE) }
    }

    /// Takes in what has happened since the last call.
    pub fn note(&mut self, run: &Run, now: Elapsed) {
        if run.take(Change::Acted) {
            (self.active_at, self.pause_at) = (now, Some(now.idle + PAUSE));
        } else if self.pause_at.take_if(|at| now.idle >= *at).is_some() {
            run.program.event("pause").record();
        }
        if run.take(Change::Progressed) {
            self.progressed_at = now;
        }
    }

    /// Whether the program has had long enough to get further than `completion`.
    pub fn has_waited_enough(
        &mut self,
        completion: &Completion,
        now: Elapsed,
        sigterm: impl FnOnce() -> Disposition,
    ) -> bool {
        let (waited, start) = (now.since(self.progressed_at), self.subject.start_within);
        self.done_at = self.done_at.filter(|_| *completion == Completion::Done);
        match completion {
            Completion::Done => self.is_reached(now, sigterm),
            // The stop should meet such work as it is.
            Completion::Unfinished(_) => waited.total >= self.subject.grace,
            Completion::Unhealthy(_) | Completion::Unused(_) => {
                waited.idle >= start || waited.total >= start + BUSY_START
            }
        }
    }

    /// Whether nothing more is to be expected, now that the fakes' work is done.
    fn is_reached(&mut self, now: Elapsed, sigterm: impl FnOnce() -> Disposition) -> bool {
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
