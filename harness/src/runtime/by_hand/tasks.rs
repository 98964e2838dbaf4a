//! A tokio runtime that moves only when it is told to.

use std::future::{Future, poll_fn};
use std::pin::pin;
use std::task::{Poll, Waker};
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::time::Instant;

use crate::runtime::pacer::{Pacer, Ran};
use crate::runtime::{host, tasks};
use crate::sync::Shared;
use crate::time::Millis;
use crate::world::World;

/// Tasks that are still runnable after this many polls are waiting for a clock that does not move.
const MOST_POLLS: u32 = 100_000;

pub(super) struct Tasks {
    pub(super) runtime: Runtime,
    origin: Instant,
    /// Who waits for the clock to leave this reading.
    watcher: Shared<Option<(Waker, Instant)>>,
}

impl Tasks {
    pub(super) fn new(world: &World) -> Tasks {
        let watcher = Shared::<Option<(Waker, Instant)>>::default();
        let mut builder = host::builder(world, false);
        #[cfg(not(loom))]
        builder.on_thread_unpark({
            let watcher = watcher.clone();
            move || {
                if let Some((waker, _)) = watcher.lock().take_if(|(_, reading)| *reading != Instant::now()) {
                    waker.wake();
                }
            }
        });
        // What the test wakes joins the global queue, which must be empty before the pacer comes up.
        let runtime = builder.global_queue_interval(1).build().expect("winddown: tokio could not build a runtime");
        Tasks { origin: runtime.block_on(async { Instant::now() }), runtime, watcher }
    }

    /// Polls the tasks until they all wait. Says whether they came to.
    pub(super) fn settle(&self, pacer: &mut Pacer) -> bool {
        let mut polls = 0;
        self.block_on(poll_fn(|cx| {
            if polls > 0 && matches!(pacer.ran(), Ran::Pacer { idle: true, round: 0 }) {
                return Poll::Ready(true);
            }
            polls += 1;
            if polls > MOST_POLLS {
                return Poll::Ready(false);
            }
            pacer.queue();
            cx.waker().wake_by_ref();
            Poll::Pending
        }))
    }

    /// Moves the clock to tokio's next timer, or to `limit`, and returns ahead of the tasks that this wakes.
    pub(super) fn jump(&self, limit: Millis) -> Millis {
        let (before, mut alarm) =
            (Instant::now(), pin!(tokio::time::sleep_until(self.origin + Duration::from_millis(limit))));
        self.block_on(poll_fn(|cx| {
            *self.watcher.lock() = Some((cx.waker().clone(), before));
            if Instant::now() != before { Poll::Ready(()) } else { alarm.as_mut().poll(cx) }
        }));
        let now = (Instant::now() - self.origin).as_millis() as Millis;
        winddown_os::clock::set(now);
        now
    }

    fn block_on<F: Future>(&self, future: F) -> F::Output {
        tasks::set_in_test_body(false);
        let output = self.runtime.block_on(future);
        tasks::set_in_test_body(true);
        output
    }
}
