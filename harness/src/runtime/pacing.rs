//! Shows the world each boundary of one tokio runtime.
//!
//! With `event_interval(1)`, the `block_on` future runs between any two task polls if it has been woken. tokio's park
//! hook marks the moment when every task waits, and its unpark hook the one after the clock has jumped. A pass
//! of tokio's loop is the dearest part of a run, so the hooks do all that needs no task to be polled.

use std::cell::{OnceCell, RefCell};
use std::future::Future;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::runtime::RuntimeMetrics;
use tokio::time::Instant;
use winddown_os::BlackHole;

use super::alarm::Alarm;
use super::host::{Attended, Body, BodySignal};
use super::pacer::{Pacer, Ran};
use super::spin::{Spin, SpinPolicy};
use super::stalls::Stalls;
use crate::time::{Millis, NEVER};
use crate::world::{Boundary, Driver, Next};

thread_local! {
    /// tokio's hooks must be `Send`, and what they drive is not.
    static PACING: RefCell<Option<Pacing>> = const { RefCell::new(None) };
}

/// Why a runtime's part in a run is over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Over,
    Killed,
    /// It spins, and the policy does not expect that.
    Spun,
}

impl End {
    fn of(last: Next) -> End {
        if last == Next::Kill { End::Killed } else { End::Over }
    }
}

/// Why tokio has been left free to move the clock.
#[derive(Clone, Copy)]
enum Rest {
    None,
    /// The world has said to wait, and has not woken the driver since. tokio often parks twice before it jumps.
    Waiting,
    /// A step has just been released. tokio runs a task if the step woke one, and otherwise jumps with no further park.
    Lull,
}

pub(super) struct Pacing {
    driver: Driver,
    real_time: bool,
    skips_parks: bool,
    waker: Waker,
    body: Arc<BodySignal>,
    metrics: RuntimeMetrics,
    /// A reading of this runtime's clock, and the world's time at it.
    origin: (Instant, Millis),
    reading: Instant,
    now: Millis,
    alarm: Alarm,
    pacer: Pacer,
    /// Only in real time.
    stalls: Option<Stalls>,
    /// Only in real time, from the exit on.
    void: OnceCell<Option<BlackHole>>,
    counting: bool,
    rest: Rest,
    end: Option<End>,
    pub(super) spin: Spin,
}

impl Pacing {
    /// Must be called inside the runtime, with the waker of its `block_on` future.
    pub(super) fn install(driver: &Driver, spin: Spin, waker: &Waker, body: Arc<BodySignal>) {
        driver.wake_with(waker);
        let (now, real_time) = driver.world().with(|state| (state.run.now, state.real_time));
        let skips_parks = super::assumptions::assumed().parks_can_be_skipped;
        if !skips_parks {
            driver
                .world()
                .caveat("runs were slower than usual, because this tokio jumps past a task that its park hook wakes");
        }
        let reading = Instant::now();
        if real_time {
            driver.world().with(|state| state.run.real_origin = Some((reading.into_std(), now)));
        }
        PACING.set(Some(Pacing {
            driver: driver.clone(),
            real_time,
            skips_parks,
            waker: waker.clone(),
            body,
            metrics: tokio::runtime::Handle::current().metrics(),
            origin: (reading, now),
            reading,
            now,
            alarm: Alarm::default(),
            pacer: Pacer::default(),
            stalls: real_time.then(Stalls::new),
            void: OnceCell::new(),
            counting: false,
            rest: Rest::None,
            end: None,
            spin,
        }));
    }

    pub(super) fn uninstall() -> Option<Pacing> {
        let mut pacing = PACING.take()?;
        pacing.excuse_stalls();
        Some(pacing)
    }

    fn with<R>(act: impl FnOnce(&mut Pacing) -> R) -> Option<R> {
        PACING.with_borrow_mut(|pacing| pacing.as_mut().map(act))
    }

    pub(super) fn on_poll(body: &mut Body<'_>) -> Poll<End> {
        Pacing::with(|pacing| pacing.between_polls(body)).unwrap_or(Poll::Ready(End::Over))
    }

    pub(super) fn on_park() {
        Pacing::with(Pacing::idle);
    }

    pub(super) fn on_unpark() {
        Pacing::with(Pacing::unparked);
    }

    fn unparked(&mut self) {
        if matches!(self.rest, Rest::None) && !self.real_time {
            return;
        }
        let reading = Instant::now();
        // A wake-up makes tokio skip its next jump, so one for a park that did not jump would never end.
        if reading == self.reading {
            if let Rest::Lull = self.rest {
                self.rest = Rest::None;
                self.driver.advance_to(self.now);
            }
            return;
        }
        self.rest = Rest::None;
        let is_wanted = self.set_clock(reading);
        let needs_driver = match self.spin.policy {
            SpinPolicy::Unexpected if is_wanted && self.may_skip_parks() => self.show_busy(),
            SpinPolicy::Unexpected => is_wanted,
            SpinPolicy::Eager | SpinPolicy::Patient => true,
        };
        if needs_driver {
            self.waker.wake_by_ref();
        }
    }

    /// Shows the world a boundary from a hook. Says whether there is more to do than to let the tasks run.
    fn show_busy(&mut self) -> bool {
        match self.next(Boundary::Busy) {
            Next::Run { counting } => return counting,
            Next::Acted => {}
            last => self.end = Some(End::of(last)),
        }
        true
    }

    fn next(&self, boundary: Boundary) -> Next {
        self.act(boundary).0
    }

    fn act(&self, boundary: Boundary) -> (Next, bool) {
        self.driver.act(boundary, self.alive())
    }

    fn alive(&self) -> usize {
        self.metrics.num_alive_tasks() - self.pacer.tasks()
    }

    fn read_clock(&mut self) {
        self.set_clock(Instant::now());
    }

    fn world_time(&self, reading: Instant) -> Millis {
        let elapsed = reading - self.origin.0;
        self.origin.1 + elapsed.as_secs() * 1000 + elapsed.subsec_millis() as Millis
    }

    /// Says whether the world wants the next boundary.
    fn set_clock(&mut self, reading: Instant) -> bool {
        self.reading = reading;
        let now = self.world_time(reading);
        if now > self.now {
            self.spin.rested();
        }
        self.now = now;
        winddown_os::clock::set(now);
        if self.real_time {
            self.excuse_stalls();
        }
        self.driver.advance_to(self.now)
    }

    fn excuse_stalls(&mut self) {
        if let Some(stalls) = &mut self.stalls {
            let lost = stalls.take();
            self.driver.world().with(|state| state.excuse(lost));
        }
    }

    fn between_polls(&mut self, body: &mut Body<'_>) -> Poll<End> {
        if let Some(end) = self.end {
            return Poll::Ready(end);
        }
        if !matches!(self.rest, Rest::None) {
            self.rest = Rest::None;
            self.read_clock();
        }
        let (counted, mut idle) = (std::mem::take(&mut self.counting), false);
        match self.pacer.ran() {
            Ran::Task if counted => self.polled(),
            Ran::Task => {}
            Ran::Pacer { round, idle: alone } => {
                self.spin.round_ended(round);
                idle = alone;
                // The pacer's own poll is no boundary, or a run would depend on whether its polls are counted.
                if !idle {
                    return self.after_next_poll(counted);
                }
            }
        }
        // The body is polled once between two tasks, so that a body that is always runnable starves none.
        let (mut body_polled, mut may_overtake) = (false, true);
        loop {
            let counting = match self.next(Boundary::Busy) {
                Next::Acted => {
                    // A stop request that lands just after the body has spawned a task may overtake that task.
                    body_polled = body_polled && !std::mem::take(&mut may_overtake);
                    idle = false;
                    continue;
                }
                Next::Run { counting } => counting,
                last => return Poll::Ready(End::of(last)),
            };
            if self.real_time && body.has_returned() {
                self.void.get_or_init(BlackHole::new).iter().for_each(BlackHole::cut_off);
            }
            match if body_polled { Attended::NotDue } else { body.attend(&self.driver, || self.alive()) } {
                Attended::NotDue => {}
                // This counts as a poll, as it does for a task, so that a tape can tell before it from after.
                Attended::Held => {
                    self.polled();
                    idle = false;
                    continue;
                }
                Attended::Polled => {
                    self.polled();
                    (body_polled, idle) = (true, false);
                    continue;
                }
            }
            if self.spin.is_stalled() {
                if let Some(end) = self.stalled() {
                    return Poll::Ready(end);
                }
                idle = false;
            }
            if !idle && (counting || self.spin.policy != SpinPolicy::Unexpected) {
                return self.after_next_poll(true);
            }
            // A pacer left in the queue must be seen to run, or a later task's poll would be taken for it.
            return if self.pacer.is_awaited() { self.after_next_poll(false) } else { Poll::Pending };
        }
    }

    /// Has tokio come back after one more poll.
    fn after_next_poll(&mut self, counting: bool) -> Poll<End> {
        self.counting = counting;
        if counting {
            self.pacer.queue();
        }
        self.waker.wake_by_ref();
        Poll::Pending
    }

    fn polled(&mut self) {
        self.driver.polled();
        self.spin.busy();
    }

    fn idle(&mut self) {
        // An older tokio calls the hook even though the test body is runnable.
        if self.body.is_woken() {
            return self.waker.wake_by_ref();
        }
        if self.real_time {
            self.read_clock();
        } else if let Rest::Waiting = self.rest {
            return;
        }
        match self.act_until_rest() {
            Some((rest, until)) => self.rest(rest, until),
            // This also keeps tokio from moving the clock.
            None => self.waker.wake_by_ref(),
        }
    }

    /// Releases what is due, for as long as no task can have been woken. Gives `None` if the driver must take over.
    fn act_until_rest(&mut self) -> Option<(Rest, Millis)> {
        let mut boundary = Boundary::Idle;
        loop {
            let (next, unnoticed) = self.act(boundary);
            match (next, boundary) {
                (Next::Wait(limit), _) => return Some((Rest::Waiting, limit.unwrap_or(NEVER))),
                (Next::Kill | Next::Over, _) => {
                    self.end = Some(End::of(next));
                    return None;
                }
                (Next::Run { .. }, Boundary::Busy) => {
                    boundary = Boundary::Idle;
                    continue;
                }
                (Next::Acted, Boundary::Busy) => {}
                (Next::Acted | Next::Run { .. }, _) => self.spin.busy(),
            }
            if !self.may_skip_parks() {
                return None;
            }
            if let Some(until) = self.driver.lull() {
                return Some((Rest::Lull, until));
            }
            if !unnoticed {
                return None;
            }
            boundary = Boundary::Busy;
        }
    }

    fn may_skip_parks(&self) -> bool {
        let may_spin = !matches!(self.spin.policy, SpinPolicy::Unexpected) || self.spin.is_stalled();
        self.skips_parks && !(self.real_time || may_spin || self.body.is_woken())
    }

    /// Keeps tokio from jumping past `time`. The unpark hook does the waking.
    fn rest(&mut self, rest: Rest, time: Millis) {
        self.rest = rest;
        if time == NEVER {
            return self.alarm.clear();
        }
        let deadline = |origin: (Instant, Millis)| origin.0 + Duration::from_millis(time - origin.1);
        if let Some(stalls) = &mut self.stalls {
            stalls.parks_until(deadline(self.origin).into_std());
        }
        if !self.alarm.is_set_for(time) && !self.alarm.set(self.now, time, deadline(self.origin)) {
            self.waker.wake_by_ref();
        }
    }

    fn stalled(&mut self) -> Option<End> {
        if self.spin.progressed(self.driver.world().with(|state| state.run.news_count)) {
            return None;
        }
        if self.spin.policy == SpinPolicy::Unexpected {
            return Some(End::Spun);
        }
        match self.next(Boundary::Stalled) {
            Next::Acted | Next::Run { .. } => self.spin.pause(),
            Next::Wait(limit) => {
                let jump = self.spin.force(limit.map_or(Millis::MAX, |limit| limit.saturating_sub(self.now)));
                if !self.real_time {
                    advance(jump);
                }
                let reading = Instant::now();
                // Set first, so that a forced move is not taken for the tasks coming to rest.
                self.now = self.world_time(reading);
                self.set_clock(reading);
            }
            last => return Some(End::of(last)),
        }
        None
    }
}

fn advance(time: Millis) {
    // The first poll moves the clock; the rest of this future is a yield.
    let _ = pin!(tokio::time::advance(Duration::from_millis(time))).poll(&mut Context::from_waker(Waker::noop()));
}
