//! Finds the source lines at which a pending future waits.
//!
//! Whatever a future waits for must keep a clone of its waker, so a waker that takes a backtrace when it is cloned
//! sees every wait, in any library.

use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::task::{Context, RawWaker, RawWakerVTable, Waker};

use super::frames::telling_line;

/// How many waits of one task are looked into.
const MOST_WAITS: usize = 8;

thread_local! {
    static INQUIRING: Cell<bool> = const { Cell::new(false) };
    static SEEN: RefCell<Vec<Backtrace>> = const { RefCell::new(Vec::new()) };
}

/// Polls a future, and keeps the result to itself.
pub(super) type Poller<'a> = &'a mut dyn FnMut(&mut Context<'_>);

/// What is known of where one task waits.
#[derive(Default)]
pub(super) enum Whereabouts {
    #[default]
    Unknown,
    /// The task is wrapped, and this wakes it.
    Reachable(Waker),
    /// It has been woken, to be spied on in its next poll.
    Asked,
    Seen(Waits),
}

/// The stacks of a future's waits. Putting lines to them is slow, so it is left until a report needs them.
#[derive(Default)]
pub(super) struct Waits(Vec<Backtrace>);

pub(super) fn is_inquiring() -> bool {
    INQUIRING.get()
}

pub(super) fn set_inquiring(inquiring: bool) {
    INQUIRING.set(inquiring);
}

/// Polls with a waker that wakes nothing, so only for a run that is over.
pub(super) fn spy_on(poll: Poller<'_>) -> Waits {
    static SPY: RawWakerVTable = RawWakerVTable::new(look, drop, drop, drop);
    fn look(data: *const ()) -> RawWaker {
        SEEN.with_borrow_mut(|seen| seen.extend((seen.len() < MOST_WAITS).then(Backtrace::force_capture)));
        RawWaker::new(data, Waker::noop().vtable())
    }
    // SAFETY: no function in either table reads the data pointer. The safe `Wake` trait has no hook for a clone.
    #[allow(unsafe_code)]
    let spy = unsafe { Waker::new(std::ptr::null(), &SPY) };
    SEEN.take();
    poll(&mut Context::from_waker(&spy));
    Waits(SEEN.take())
}

impl Waits {
    pub(super) fn lines(&self) -> Vec<String> {
        self.0.iter().filter_map(line_in).collect()
    }
}

/// The line of a stack that a user wants to see.
pub(super) fn line_in(stack: &Backtrace) -> Option<String> {
    telling_line(format!("{stack:#}").lines().filter_map(|line| line.trim_start().strip_prefix("at ")))
}

/// The same for a trace in tokio's task dump: a tree with a frame to a line, and the waits at its leaves.
pub(super) fn lines_in_dump(tree: &str) -> Vec<String> {
    let frames: Vec<(usize, &str)> = tree
        .lines()
        .filter_map(|line| Some((line.chars().position(|c| c == '╼')?, line.rsplit_once(" at ")?.1)))
        .collect();
    let (mut stack, mut lines) = (Vec::<(usize, &str)>::new(), Vec::new());
    for (index, &(depth, place)) in frames.iter().enumerate() {
        stack.retain(|(outer, _)| *outer < depth);
        stack.push((depth, place));
        if frames.get(index + 1).is_none_or(|(next, _)| *next <= depth) {
            lines.extend(telling_line(stack.iter().rev().map(|(_, place)| *place)));
        }
    }
    lines
}
