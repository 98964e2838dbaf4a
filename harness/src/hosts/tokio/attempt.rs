//! Runs the test body once, on a runtime of its own and on a new one after each kill.

use std::future::{Future, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};

use tokio::runtime::Runtime;

use super::event_loop::{End, EventLoop};
use super::spin::{Spin, SpinPolicy};
use super::test_body::{Body, Leftovers, Slot};
use super::thread::{self, HostingThread};
use super::{foreign_threads, panics, stuck, tasks};
use crate::hosts::Monitor;
use crate::model::{Context, Plan, Profile, Recording};
use crate::world::Driver;

pub(crate) struct Attempt<'a> {
    pub(super) profile: Profile,
    pub(super) context: &'a Context,
    pub(super) plan: &'a Plan,
    pub(super) monitor: &'a Monitor,
    pub(super) spin: SpinPolicy,
    /// The run spun. Under [`SpinPolicy::Unexpected`] it was abandoned; otherwise its clock was forced.
    pub(super) spun: bool,
    pub(super) leftovers: Leftovers,
}

impl Attempt<'_> {
    pub(crate) fn run<F: Future<Output = ()>>(&mut self, body: impl Fn() -> F) -> Recording {
        let driver = Driver::start(self.profile, self.context, self.plan, thread::HOOKS);
        self.monitor.watch(Some(&driver));
        // The closure runs inside the runtime too, so that it may spawn or build timers.
        self.drive(&driver, pin!(Some(async { body().await })));
        self.monitor.watch(None);
        driver.end()
    }

    fn drive(&mut self, driver: &Driver, future: Pin<&mut dyn Slot>) {
        let world = driver.world();
        let _hosting = HostingThread::begin(world, &self.profile);
        #[cfg(feature = "tracing")]
        let _logs = crate::logs::capture(world);
        let older_threads = foreign_threads::list_before(world, &self.profile);
        let mut body = Body::new(driver, future, self.leftovers);
        let runtime = loop {
            let runtime = self.runtime(driver);
            if self.block_on(&runtime, driver, &mut body) != End::Killed {
                break runtime;
            }
            drop(runtime);
            driver.restart();
        };
        self.leftovers = body.leftovers;
        if world.is_dropping_tasks() {
            drop(runtime);
            // The panic hook turns the panic of a last check into the failure.
            return drop(catch_unwind(AssertUnwindSafe(|| driver.finish())));
        }

        // The run has failed or been given up. What is left of the program can still help to explain that.
        if self.profile.owns_clock {
            self.monitor.watch(None);
            let is_woken = || body.was_woken_from_outside() || runtime.metrics().global_queue_depth() > 0;
            foreign_threads::excuse_timeout(driver, older_threads.as_deref(), &is_woken);
            self.monitor.watch(Some(driver));
        }
        driver.finish();
        let is_pending = !body.has_returned();
        stuck::report(driver, &runtime, is_pending.then_some(&mut |cx| _ = body.future.as_mut().poll_or_empty(cx)));
        let _inside = runtime.enter();
        drop(catch_unwind(AssertUnwindSafe(|| body.future.as_mut().empty())));
    }

    fn block_on(&mut self, runtime: &Runtime, driver: &Driver, body: &mut Body<'_>) -> End {
        let mut spin = Some(Spin::new(self.spin));
        let drive = poll_fn(|cx| {
            if let Some(spin) = spin.take() {
                EventLoop::install(
                    driver,
                    &self.profile,
                    !self.context.without_fast_paths,
                    spin,
                    cx.waker(),
                    body.start(),
                );
            }
            EventLoop::on_poll(body)
        });
        let end = catch_unwind(AssertUnwindSafe(|| runtime.block_on(drive))).unwrap_or_else(|_| {
            panics::ended_body(driver);
            End::Over
        });
        tasks::set_in_test_body(false);
        self.spun |= EventLoop::uninstall().is_some_and(|spin| spin.forced) || end == End::Spun;
        end
    }

    fn runtime(&self, driver: &Driver) -> Runtime {
        let mut builder = thread::runtime_builder(driver.world(), &self.profile);
        #[cfg(tokio_unstable)]
        super::hooked::install(&mut builder, driver);
        #[cfg(not(loom))]
        builder.on_thread_park(EventLoop::on_park).on_thread_unpark(EventLoop::on_unpark);
        builder.build().expect("winddown: tokio could not build a runtime")
    }
}
