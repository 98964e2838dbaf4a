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

struct Lane<T> {
    planned: VecDeque<Planned<T>>,
    open: bool,
    /// The event before these is a pending step.
    busy: bool,
}

pub(super) struct Timetable<T> {
    lanes: [Lane<T>; 3],
    added: u64,
}

impl<T> Timetable<T> {
    pub(super) fn new() -> Self {
        Timetable {
            lanes: std::array::from_fn(|_| Lane { planned: VecDeque::new(), open: false, busy: false }),
            added: 0,
        }
    }

    pub(super) fn add(&mut self, cause: Cause, gap: Window, event: Option<T>) {
        self.added += 1;
        self.lanes[cause as usize].planned.push_back(Planned { number: self.added, gap, event });
    }

    pub(super) fn open(&mut self, cause: Cause) {
        self.lanes[cause as usize].open = true;
    }

    /// The event to schedule now, if any. No other follows it until [`Timetable::fired`].
    pub(super) fn next(&mut self, cause: Cause) -> Option<Planned<T>> {
        let lane = &mut self.lanes[cause as usize];
        if !lane.open || lane.busy {
            return None;
        }
        lane.busy = !lane.planned.is_empty();
        lane.planned.pop_front()
    }

    pub(super) fn fired(&mut self, cause: Cause) {
        self.lanes[cause as usize].busy = false;
    }
}
