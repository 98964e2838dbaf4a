//! Runs the test body once, on a runtime of its own and on a new one after each kill.

use std::future::{Future, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};

use tokio::runtime::{Builder, Runtime};

use super::escapes::{ExitGuard, is_in_run};
use super::outsiders::{self, excuse_timeout};
use super::pacing::{End, Pacing};
use super::spin::{Spin, SpinPolicy};
use super::{context, panics, stuck, tasks};

use crate::world::{Actor, Driver, Turn, World};

/// What the search tells the host about a run, and what it learns back.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Host {
    pub(crate) spin: SpinPolicy,
    /// The run spun. Under [`SpinPolicy::Unexpected`] it was abandoned; otherwise its clock was forced.
    pub(crate) spun: bool,
    /// The tear-down has passed this run, with no task polled after the exit. Now the other checks get to see them.
    pub(crate) torn_down: bool,
}

pub(crate) fn host<F: Future<Output = ()>>(driver: &Driver, host: &mut Host, body: &impl Fn() -> F) {
    // The closure runs inside the runtime too, so that it may spawn or build timers.
    let future = pin!(Some(async { body().await }));
    run(driver, host, future);
}

/// A future that can be dropped in place.
trait Slot {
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

fn run(driver: &Driver, host: &mut Host, future: Pin<&mut dyn Slot>) {
    panics::catch();
    let _hosting = tasks::Hosting::begin(driver.world());
    driver.name_tasks_with(tasks::current_name);
    let world = driver.world();
    let _entered = (world.enter(), ExitGuard::new());
    #[cfg(feature = "tracing")]
    let _logs = crate::logs::capture(world);
    let real_time = world.is_real_time();
    if !real_time {
        winddown_os::clock::freeze();
        outsiders::before_run(world);
    }
    let mut body = Body::new(world, future);
    loop {
        let runtime = runtime(world, real_time);
        let mut spin = Some(Spin::new(host.spin));
        let drive = poll_fn(|cx| {
            if let Some(spin) = spin.take() {
                Pacing::install(driver, spin, cx.waker(), body.signal.clone());
                body.wake();
            }
            Pacing::on_poll(&mut body)
        });
        let end = catch_unwind(AssertUnwindSafe(|| runtime.block_on(drive))).unwrap_or_else(|_| {
            panics::ended_body(world);
            End::Over
        });
        tasks::set_in_test_body(false);
        host.spun |= Pacing::uninstall().is_some_and(|pacing| pacing.spin.forced) || end == End::Spun;
        if end == End::Killed {
            drop(runtime);
            driver.restart();
            continue;
        }
        if world.is_dropping_tasks() {
            drop(runtime);
            driver.finish();
            break;
        }
        excuse_timeout(world, &|| body.signal.from_outside.load(Relaxed) || runtime.metrics().global_queue_depth() > 0);
        driver.finish();
        let mut poll = |cx: &mut Context<'_>| _ = body.future.as_mut().poll_or_empty(cx);
        stuck::report(world, &runtime, (!body.returned).then_some(&mut poll));
        if !body.returned {
            let _inside = runtime.enter();
            drop(catch_unwind(AssertUnwindSafe(|| body.future.as_mut().empty())));
        }
        break;
    }
    winddown_os::clock::thaw();
}

fn runtime(world: &World, real_time: bool) -> Runtime {
    let mut builder = builder(world, real_time);
    #[cfg(tokio_unstable)]
    super::hooked::install(&mut builder, world);
    #[cfg(not(loom))]
    builder.on_thread_park(Pacing::on_park).on_thread_unpark(Pacing::on_unpark);
    builder.build().expect("winddown: tokio could not build a runtime")
}

/// A runtime that polls its `block_on` future between any two tasks.
pub(super) fn builder(world: &World, real_time: bool) -> Builder {
    let mut builder = super::assumptions::paused();
    if real_time {
        builder.start_paused(false).enable_all();
    }
    let world = world.clone();
    // `spawn_blocking` threads belong to the run too.
    #[cfg(not(loom))]
    builder.on_thread_start(move || drop(context::set(Some(world.clone()))));
    builder
}

/// The test body. It is no task, so it need not be `Send`, and the search decides its turn.
pub(super) struct Body<'a> {
    future: Pin<&'a mut dyn Slot>,
    actor: Actor,
    signal: Arc<BodySignal>,
    waker: Waker,
    turn: Option<Turn>,
    started: bool,
    returned: bool,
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
    world: World,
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
        if !is_in_run() {
            self.from_outside.store(true, Relaxed);
        }
        if !self.woken.swap(true, Relaxed) {
            self.world.with(|state| state.wake_driver());
        }
    }
}

impl<'a> Body<'a> {
    fn new(world: &World, future: Pin<&'a mut dyn Slot>) -> Body<'a> {
        let signal = Arc::new(BodySignal {
            woken: AtomicBool::new(true),
            from_outside: AtomicBool::new(false),
            world: world.clone(),
        });
        let waker = Waker::from(signal.clone());
        Body { future, actor: world.actor("test"), signal, waker, turn: None, started: false, returned: false }
    }

    fn wake(&self) {
        self.signal.woken.store(true, Relaxed);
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
            driver.exit_leaving(alive());
        }
        Attended::Polled
    }
}
