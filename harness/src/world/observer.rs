//! Names the boundary that the run is at, and in an observed run logs it as a moment.

use super::idle::IdleTimer;
use crate::model::{Millis, Moment, Observe, Position, Recording};

/// An observed run counts polls for this many ticks after each piece of progress. Idle ticks go by faster.
const CLOSELY_FOR: u64 = 1000;

/// How things stood at the last event or move of the clock.
#[derive(Clone, Copy, Default)]
struct Anchor {
    time: Millis,
    events: usize,
    polls: u64,
}

/// How things stood when the clock last moved.
#[derive(Clone, Copy, Default)]
struct ClockMove {
    at: Anchor,
    moments: usize,
    counted: bool,
}

/// What a moment says beside its place in the run.
pub(super) struct Surroundings {
    pub(super) tasks: u32,
    pub(super) pending_kinds: u64,
    pub(super) listens_for_stop: bool,
    pub(super) counts_polls: bool,
}

pub(super) struct Observer {
    wanted: Observe,
    anchor: Anchor,
    last_move: ClockMove,
}

impl Observer {
    pub(super) fn new(wanted: Observe) -> Observer {
        Observer { wanted, anchor: Anchor::default(), last_move: ClockMove::default() }
    }

    pub(super) fn logs_turns(&self) -> bool {
        !matches!(self.wanted, Observe::Nothing)
    }

    #[inline(always)]
    pub(super) fn is_on(&self, run: &Recording) -> bool {
        matches!((self.wanted, &run.stop), (Observe::Everything, _) | (Observe::AfterStop, Some(_)))
    }

    /// A host's timers may wake it for nothing. Polls are counted then too, or that would pass for an unusual tick.
    pub(super) fn counts_polls(&self, run: &Recording, idle: &IdleTimer, empty_wake_ups: Option<Millis>) -> bool {
        self.is_on(run)
            && (run.clock.ticks - idle.last_tick() < CLOSELY_FOR
                || matches!(empty_wake_ups, Some(period) if run.clock.now.is_multiple_of(period)))
    }

    /// Must be called at each boundary. Says whether it is the first since an event or a move of the clock.
    pub(super) fn arrive(&mut self, run: &Recording) -> bool {
        let (events, time) = (run.trace.events.len(), run.clock.now);
        let is_fresh = self.anchor.events != events || self.anchor.time != time;
        if is_fresh {
            self.anchor = Anchor { time, events, polls: run.clock.polls };
        }
        is_fresh
    }

    pub(super) fn position(&self, run: &Recording, idle: bool) -> Position {
        let last = &run.trace.events[run.trace.events.len() - 1];
        let polls = if idle { None } else { Some((run.clock.polls - self.anchor.polls) as u32) };
        Position { anchor: last.key, after: run.clock.now - last.time, polls }
    }

    pub(super) fn log(&mut self, run: &mut Recording, idle: bool, around: Surroundings) {
        let (counted, now, events, polls) =
            (around.counts_polls, run.clock.now, run.trace.events.len(), run.clock.polls);
        let past = self.last_move;
        if past.at.time != now {
            // Nothing happened at that instant.
            if past.counted && past.at.polls == polls && past.at.events == events {
                run.moments.truncate(past.moments);
            }
            self.last_move = ClockMove { at: Anchor { time: now, events, polls }, moments: run.moments.len(), counted };
        }
        let (here, events) = (self.position(run, false), events as u32);
        if let Some(last) = run.moments.last_mut()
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
        let (at, stopped) = (if idle { Position { polls: None, ..here } } else { here }, run.stop.is_some());
        let (tick, can_stop) = (run.clock.ticks, around.listens_for_stop && !stopped);
        let Surroundings { tasks, pending_kinds, .. } = around;
        run.moments.push(Moment { at, events, now, tick, tasks, pending_kinds, can_stop, stopped, counted });
    }
}
