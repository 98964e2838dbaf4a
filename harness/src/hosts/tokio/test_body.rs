//! The test body, which the event loop polls between two tasks.

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};

use super::{tasks, thread};
use crate::world::{Actor, Driver, Turn};

/// A future that can be dropped in place.
pub(super) trait Slot {
    fn poll_or_empty(self: Pin<&mut Self>, cx: &mut Context<'_>) -> bool;
    fn empty(self: Pin<&mut Self>);
}

impl<F: Future<Output = ()>> Slot for Option<F> {
    fn poll_or_empty(self: Pin<&mut Self>, cx: &mut Context<'_>) -> bool {
        self.as_pin_mut().is_none_or(|future| future.poll(cx).is_ready())
    }

    fn empty(mut self: Pin<&mut Self>) {
        self.set(None);
    }
}

/// What becomes of the tasks that are alive at the exit. A real exit polls none of them again.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leftovers {
    /// They run on if a check wants to see them.
    MayRun,
    /// They are dropped at once.
    MustNotRun,
    /// They were, and that kept them from a check.
    Unseen,
}

/// The test body. It is no task, so it need not be `Send`, and the search decides its turn.
pub(super) struct Body<'a> {
    pub(super) future: Pin<&'a mut dyn Slot>,
    actor: Actor,
    signal: Arc<BodySignal>,
    waker: Waker,
    turn: Option<Turn>,
    started: bool,
    returned: bool,
    pub(super) leftovers: Leftovers,
}

pub(super) enum Attended {
    NotDue,
    /// It is runnable, and the search has put off its turn.
    Held,
    Polled,
}

pub(super) struct BodySignal {
    woken: AtomicBool,
    /// Another thread has woken it since its last poll.
    from_outside: AtomicBool,
    driver: Driver,
}

impl BodySignal {
    pub(super) fn is_woken(&self) -> bool {
        self.woken.load(Relaxed)
    }
}

impl Wake for BodySignal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !thread::is_hosting() {
            self.from_outside.store(true, Relaxed);
        }
        if !self.woken.swap(true, Relaxed) {
            self.driver.wake();
        }
    }
}

impl<'a> Body<'a> {
    pub(super) fn new(driver: &Driver, future: Pin<&'a mut dyn Slot>, leftovers: Leftovers) -> Body<'a> {
        let signal = Arc::new(BodySignal {
            woken: AtomicBool::new(true),
            from_outside: AtomicBool::new(false),
            driver: driver.clone(),
        });
        let waker = Waker::from(signal.clone());
        Body {
            future,
            actor: driver.world().actor("test"),
            signal,
            waker,
            turn: None,
            started: false,
            returned: false,
            leftovers,
        }
    }

    /// Makes it due on a new runtime.
    pub(super) fn start(&self) -> Arc<BodySignal> {
        self.signal.woken.store(true, Relaxed);
        self.signal.clone()
    }

    pub(super) fn was_woken_from_outside(&self) -> bool {
        self.signal.from_outside.load(Relaxed)
    }

    pub(super) fn has_returned(&self) -> bool {
        self.returned
    }

    /// Polls the body if it has been woken and has its turn.
    pub(super) fn attend(&mut self, driver: &Driver, alive: impl Fn() -> usize) -> Attended {
        if !self.signal.is_woken() {
            return Attended::NotDue;
        }
        self.signal.woken.store(false, Relaxed);
        self.signal.from_outside.store(false, Relaxed);
        if self.returned {
            return Attended::NotDue;
        }
        let mut cx = Context::from_waker(&self.waker);
        if std::mem::replace(&mut self.started, true) {
            let was_held = self.turn.is_some();
            let turn = self.turn.get_or_insert_with(|| self.actor.turn("turn", None));
            if Pin::new(turn).poll(&mut cx).is_pending() {
                return if was_held { Attended::NotDue } else { Attended::Held };
            }
            self.turn = None;
        }
        tasks::set_in_test_body(true);
        self.returned = self.future.as_mut().poll_or_empty(&mut cx);
        tasks::set_in_test_body(false);
        if self.returned {
            driver.exit();
            let are_wanted = driver.wants_leftovers();
            if are_wanted && self.leftovers == Leftovers::MustNotRun && alive() > 0 {
                self.leftovers = Leftovers::Unseen;
            }
            if !are_wanted || self.leftovers == Leftovers::Unseen {
                driver.skip_leftovers();
            }
        }
        Attended::Polled
    }
}
