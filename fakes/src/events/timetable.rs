//! The events that a source has yet to fire.

use std::collections::VecDeque;

use winddown_harness::Window;

/// Why an event fires. Those of one cause keep their order.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cause {
    Time,
    Stop,
    Close,
}

impl Cause {
    /// Named after the method that adds such an event.
    pub(super) fn step(self) -> &'static str {
        match self {
            Cause::Time => "emit",
            Cause::Stop => "emit_after_stop",
            Cause::Close => "emit_on_close",
        }
    }
}

pub(super) struct Planned<T> {
    pub(super) number: u64,
    pub(super) gap: Window,
    /// `None` is the end of the source.
    pub(super) event: Option<T>,
}

/// The events of one cause.
pub(super) struct Timetable<T> {
    pub(super) planned: VecDeque<Planned<T>>,
    pub(super) gate: Gate,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gate {
    /// The cause has not come about.
    Closed,
    Open,
    /// The event before these is a pending step.
    Busy,
}

impl<T> Timetable<T> {
    /// The event to schedule now, if any. No other follows it until the gate is opened again.
    pub(super) fn next(&mut self) -> Option<Planned<T>> {
        let next = (self.gate == Gate::Open).then(|| self.planned.pop_front())??;
        self.gate = Gate::Busy;
        Some(next)
    }
}
