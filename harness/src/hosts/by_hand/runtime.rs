//! A tokio runtime that moves only when it is told to.

use std::future::{Future, poll_fn};
use std::pin::pin;
use std::task::{Poll, Waker};
use std::time::Duration;

use tokio::runtime::{Handle, Runtime};
use tokio::time::Instant;

use crate::hosts::tokio::sentinel::{Ran, Sentinel};
use crate::hosts::tokio::{tasks, thread};
use crate::model::{Millis, Profile, Shared};
use crate::world::World;

/// Tasks that are still runnable after this many polls are waiting for a clock that does not move.
const MOST_POLLS: u32 = 100_000;

pub(super) struct SteppedRuntime {
    runtime: Runtime,
    sentinel: Sentinel,
    origin: Instant,
    /// Who waits for the clock to leave this reading.
    watcher: Shared<Option<(Waker, Instant)>>,
}

impl SteppedRuntime {
    pub(super) fn new(world: &World, profile: &Profile) -> SteppedRuntime {
        let watcher = Shared::<Option<(Waker, Instant)>>::default();
        let mut builder = thread::runtime_builder(world, profile);
        #[cfg(not(loom))]
        builder.on_thread_unpark({
            let watcher = watcher.clone();
            move || {
                if let Some((waker, _)) = watcher.lock().take_if(|(_, reading)| *reading != Instant::now()) {
                    waker.wake();
                }
            }
        });
        // What the test wakes joins the global queue, which must be empty before the sentinel comes up.
        let runtime = builder.global_queue_interval(1).build().expect("winddown: tokio could not build a runtime");
        SteppedRuntime {
            origin: runtime.block_on(async { Instant::now() }),
            runtime,
            sentinel: Sentinel::default(),
            watcher,
        }
    }

    /// Polls the tasks until they all wait. Says whether they came to.
    pub(super) fn settle(&mut self) -> bool {
        let (mut polls, sentinel) = (0, &mut self.sentinel);
        block_on(
            &self.runtime,
            poll_fn(|cx| {
                if polls > 0 && matches!(sentinel.ran(), Ran::Sentinel { idle: true, round: 0 }) {
                    return Poll::Ready(true);
                }
                polls += 1;
                if polls > MOST_POLLS {
                    return Poll::Ready(false);
                }
                sentinel.queue();
                cx.waker().wake_by_ref();
                Poll::Pending
            }),
        )
    }

    /// Moves the clock to tokio's next timer, or to `limit`, and returns ahead of the tasks that this wakes.
    pub(super) fn jump(&self, limit: Millis) -> Millis {
        let (before, mut alarm) =
            (Instant::now(), pin!(tokio::time::sleep_until(self.origin + Duration::from_millis(limit))));
        block_on(
            &self.runtime,
            poll_fn(|cx| {
                *self.watcher.lock() = Some((cx.waker().clone(), before));
                if Instant::now() != before { Poll::Ready(()) } else { alarm.as_mut().poll(cx) }
            }),
        );
        let now = (Instant::now() - self.origin).as_millis() as Millis;
        winddown_os::clock::set(now);
        now
    }

    pub(super) fn handle(&self) -> Handle {
        self.runtime.handle().clone()
    }

    pub(super) fn tasks(&self) -> usize {
        self.runtime.metrics().num_alive_tasks() - self.sentinel.tasks()
    }
}

fn block_on<F: Future>(runtime: &Runtime, future: F) -> F::Output {
    tasks::set_in_test_body(false);
    let output = runtime.block_on(future);
    tasks::set_in_test_body(true);
    output
}
