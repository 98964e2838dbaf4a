//! What a watched run tells the search: the moments and choices at which another run could differ.

use super::names::Key;
use super::state::State;
use super::tape::Position;
use crate::time::Millis;

/// A watched run counts polls for this many beats after each piece of news. Idle ticks go by faster.
const CLOSE_WATCH: u64 = 1000;

/// tokio's timer wheel also wakes at multiples of this, only to re-sort its timers. Polls are counted at those
/// instants, so that an empty one is not taken for an unusual tick.
const WHEEL_TURN: Millis = 64;

/// Which of a run's moments are logged, for the search to build on. Logging makes a run about twice as dear.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Watch {
    Nothing,
    AfterStop,
    Everything,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub(crate) at: Position,
    /// How many events came before.
    pub(crate) events: u32,
    pub(crate) now: Millis,
    pub(crate) beat: u64,
    pub(crate) tasks: u32,
    pub(crate) pending_kinds: u64,
    pub(crate) listening: bool,
    pub(crate) stopped: bool,
    /// Whether every poll around it was logged.
    pub(crate) counted: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub(crate) key: Key,
    pub(crate) options: usize,
    pub(crate) taken: usize,
    pub(crate) scripted: bool,
    pub(crate) beat: u64,
}

/// How things stood when the clock last moved.
#[derive(Clone, Copy, Default)]
pub(crate) struct Instant {
    time: Millis,
    moments: usize,
    events: usize,
    polls: u64,
    counted: bool,
}

impl State {
    pub(super) fn is_watched(&self) -> bool {
        matches!((self.watch, &self.run.stop), (Watch::Everything, _) | (Watch::AfterStop, Some(_)))
    }

    pub(super) fn watches_closely(&self) -> bool {
        self.run.beat - self.run.news.beat < CLOSE_WATCH || self.run.now.is_multiple_of(WHEEL_TURN)
    }

    /// Logs this boundary. It is `fresh` if it is the first since an event or a move of the clock.
    pub(super) fn observe(&mut self, idle: bool, fresh: bool) {
        let (counted, now, events) = (self.counts_polls(), self.run.now, self.trace.events.len());
        if !(idle || fresh || counted) {
            return;
        }
        let past = self.run.instant;
        if past.time != now {
            if past.counted && past.polls == self.run.polls && past.events == events {
                self.moments.truncate(past.moments);
            }
            self.run.instant =
                Instant { time: now, moments: self.moments.len(), events, polls: self.run.polls, counted };
        }
        let (here, events) = (self.position(false), events as u32);
        if let Some(last) = self.moments.last_mut()
            && last.events == events
            && last.now == now
        {
            if last.at.polls.is_none() {
                return;
            }
            if counted && last.at.polls == here.polls {
                last.at.polls = if idle { None } else { here.polls };
                return;
            }
        }
        self.moments.push(Moment {
            at: self.position(idle),
            events,
            now,
            beat: self.run.beat,
            tasks: self.run.tasks,
            pending_kinds: self.agenda.pending_kinds,
            listening: self.run.listening,
            stopped: self.run.stop.is_some(),
            counted,
        });
    }
}
