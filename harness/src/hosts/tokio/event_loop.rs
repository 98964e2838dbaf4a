//! Shows the world each boundary of one tokio runtime.
//!
//! With `event_interval(1)`, the `block_on` future runs between any two task polls if it has been woken. tokio's park
//! hook marks the moment when every task waits, and its unpark hook the one after the clock has jumped. A pass
//! of tokio's loop is the costliest part of a run, so the hooks do all that needs no task to be polled.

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
use super::load::LoadMeter;
use super::sentinel::{Ran, Sentinel};
use super::spin::{Spin, SpinPolicy};
use super::test_body::{Attended, Body, BodySignal};
use crate::model::{Millis, NEVER, Profile};
use crate::world::{Boundary, Driver, Next};

/// tokio's timer wheel also wakes at multiples of this, only to re-sort its timers.
const WHEEL_TURN: Millis = 64;

thread_local! {
    /// tokio's hooks must be `Send`, and what they drive is not.
    static EVENT_LOOP: RefCell<Option<EventLoop>> = const { RefCell::new(None) };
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
    /// The world has said to wait, and has not woken `block_on` since. tokio often parks twice before it jumps.
    Waiting,
    /// A step has just been released. tokio runs a task if the step woke one, and otherwise jumps with no further park.
    Skipping,
}

pub(super) struct EventLoop {
    driver: Driver,
    owns_clock: bool,
    has_unseen_io: bool,
    skips_parks: bool,
    waker: Waker,
    body: Arc<BodySignal>,
    metrics: RuntimeMetrics,
    /// A reading of this runtime's clock, and the world's time at it.
    origin: (Instant, Millis),
    reading: Instant,
    now: Millis,
    alarm: Alarm,
    sentinel: Sentinel,
    /// Only where the clock is not ours.
    load: Option<LoadMeter>,
    /// Only where there is real I/O, from the exit on.
    black_hole: OnceCell<Option<BlackHole>>,
    counting: bool,
    /// Those counted since the last boundary.
    polls: u64,
    rest: Rest,
    end: Option<End>,
    spin: Spin,
}

impl EventLoop {
    /// Must be called inside the runtime, with the waker of its `block_on` future.
    pub(super) fn install(
        driver: &Driver,
        profile: &Profile,
        fast_paths: bool,
        spin: Spin,
        waker: &Waker,
        body: Arc<BodySignal>,
    ) {
        driver.wake_with(waker, WHEEL_TURN);
        let parks_can_be_skipped = super::assumptions::assumed().parks_can_be_skipped;
        if !parks_can_be_skipped {
            driver
                .world()
                .caveat("runs were slower than usual, because this tokio jumps past a task that its park hook wakes");
        }
        let (now, reading) = (driver.clock().now, Instant::now());
        if !profile.owns_clock {
            driver.follow_clock(reading.into_std());
        }
        EVENT_LOOP.set(Some(EventLoop {
            driver: driver.clone(),
            owns_clock: profile.owns_clock,
            has_unseen_io: profile.has_unseen_io,
            skips_parks: fast_paths && parks_can_be_skipped,
            waker: waker.clone(),
            body,
            metrics: tokio::runtime::Handle::current().metrics(),
            origin: (reading, now),
            reading,
            now,
            alarm: Alarm::default(),
            sentinel: Sentinel::default(),
            load: (!profile.owns_clock).then(LoadMeter::new),
            black_hole: OnceCell::new(),
            counting: false,
            polls: 0,
            rest: Rest::None,
            end: None,
            spin,
        }));
    }

    pub(super) fn uninstall() -> Option<Spin> {
        let mut event_loop = EVENT_LOOP.take()?;
        event_loop.excuse_load();
        Some(event_loop.spin)
    }

    #[expect(clippy::manual_map, reason = "this is the hottest call, and users build it unoptimised")]
    fn with<R>(act: impl FnOnce(&mut EventLoop) -> R) -> Option<R> {
        EVENT_LOOP.with(|slot| match &mut *slot.borrow_mut() {
            Some(event_loop) => Some(act(event_loop)),
            None => None,
        })
    }

    pub(super) fn on_poll(body: &mut Body<'_>) -> Poll<End> {
        EventLoop::with(|event_loop| event_loop.between_polls(body)).unwrap_or(Poll::Ready(End::Over))
    }

    pub(super) fn on_park() {
        EventLoop::with(EventLoop::idle);
    }

    pub(super) fn on_unpark() {
        EventLoop::with(EventLoop::unparked);
    }

    fn unparked(&mut self) {
        if matches!(self.rest, Rest::None) && self.owns_clock {
            return;
        }
        let reading = Instant::now();
        // A wake-up makes tokio skip its next jump, so one for a park that did not jump would never end.
        if reading == self.reading {
            if let Rest::Skipping = self.rest {
                self.rest = Rest::None;
                self.driver.advance_to(self.now);
            }
            return;
        }
        self.rest = Rest::None;
        let is_wanted = self.set_clock(reading);
        let needs_block_on = match self.spin.policy {
            SpinPolicy::Unexpected if is_wanted && self.may_skip_parks() => self.show_busy(),
            SpinPolicy::Unexpected => is_wanted,
            SpinPolicy::Eager | SpinPolicy::Careful => true,
        };
        if needs_block_on {
            self.waker.wake_by_ref();
        }
    }

    /// Shows the world a boundary from a hook. Says whether there is more to do than to let the tasks run.
    fn show_busy(&mut self) -> bool {
        match self.next(Boundary::Busy) {
            Next::Run { counting } => return counting,
            Next::Acted { .. } => {}
            last => self.end = Some(End::of(last)),
        }
        true
    }

    fn next(&mut self, boundary: Boundary) -> Next {
        let next = self.driver.next_after(self.polls, boundary, self.alive());
        self.polls = 0;
        next
    }

    #[inline(always)]
    fn alive(&self) -> usize {
        self.metrics.num_alive_tasks() - self.sentinel.tasks()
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
        if !self.owns_clock {
            self.excuse_load();
        }
        self.driver.advance_to(self.now)
    }

    fn excuse_load(&mut self) {
        if let Some(load) = &mut self.load {
            let lost = load.take();
            self.driver.excuse(lost);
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
        match self.sentinel.ran() {
            Ran::Task if counted => self.polled(),
            Ran::Task => {}
            Ran::Sentinel { round, idle: alone } => {
                self.spin.round_ended(round);
                idle = alone;
                // The sentinel's own poll is no boundary, or a run would depend on whether its polls are counted.
                if !idle {
                    return self.after_next_poll(counted);
                }
            }
        }
        // The body is polled once between two tasks, so that a body that is always runnable starves none.
        let (mut body_polled, mut may_overtake) = (false, true);
        loop {
            let counting = match self.next(Boundary::Busy) {
                Next::Acted { .. } => {
                    // A stop request that lands just after the body has spawned a task may overtake that task.
                    body_polled = body_polled && !std::mem::take(&mut may_overtake);
                    idle = false;
                    continue;
                }
                Next::Run { counting } => counting,
                last => return Poll::Ready(End::of(last)),
            };
            if self.has_unseen_io && body.has_returned() {
                self.black_hole.get_or_init(BlackHole::new).iter().for_each(BlackHole::cut_off);
            }
            match if body_polled { Attended::NotDue } else { body.attend(&self.driver, || self.alive()) } {
                Attended::NotDue => {}
                // This counts as a poll, as it does for a task, so that a script can tell before it from after.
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
            if self.spin.is_spinning() {
                if let Some(end) = self.force_clock() {
                    return Poll::Ready(end);
                }
                idle = false;
            }
            if !idle && (counting || self.spin.policy != SpinPolicy::Unexpected) {
                return self.after_next_poll(true);
            }
            // A sentinel left in the queue must be seen to run, or a later task's poll would be taken for it.
            return if self.sentinel.is_awaited() { self.after_next_poll(false) } else { Poll::Pending };
        }
    }

    /// Has tokio come back after one more poll.
    fn after_next_poll(&mut self, counting: bool) -> Poll<End> {
        self.counting = counting;
        if counting {
            self.sentinel.queue();
        }
        self.waker.wake_by_ref();
        Poll::Pending
    }

    fn polled(&mut self) {
        self.polls += 1;
        self.spin.busy();
    }

    fn idle(&mut self) {
        // An older tokio calls the hook even though the test body is runnable.
        if self.body.is_woken() {
            return self.waker.wake_by_ref();
        }
        if !self.owns_clock {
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

    /// Releases what is due, for as long as no task can have been woken. Gives `None` if the `block_on` future must take over.
    fn act_until_rest(&mut self) -> Option<(Rest, Millis)> {
        let mut boundary = Boundary::Idle;
        loop {
            let next = self.next(boundary);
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
                (Next::Acted { .. }, Boundary::Busy) => {}
                (Next::Acted { .. } | Next::Run { .. }, _) => self.spin.busy(),
            }
            if !self.may_skip_parks() {
                return None;
            }
            if let Some(until) = self.driver.skip_until() {
                return Some((Rest::Skipping, until));
            }
            if next != (Next::Acted { unnoticed: true }) {
                return None;
            }
            boundary = Boundary::Busy;
        }
    }

    fn may_skip_parks(&self) -> bool {
        let may_spin = !matches!(self.spin.policy, SpinPolicy::Unexpected) || self.spin.is_spinning();
        self.skips_parks && self.owns_clock && !(may_spin || self.body.is_woken())
    }

    /// Keeps tokio from jumping past `time`. The unpark hook does the waking.
    fn rest(&mut self, rest: Rest, time: Millis) {
        self.rest = rest;
        if time == NEVER {
            return self.alarm.clear();
        }
        let deadline = |origin: (Instant, Millis)| origin.0 + Duration::from_millis(time - origin.1);
        if let Some(load) = &mut self.load {
            load.parks_until(deadline(self.origin).into_std());
        }
        if !self.alarm.is_set_for(time) && !self.alarm.set(self.now, time, deadline(self.origin)) {
            self.waker.wake_by_ref();
        }
    }

    fn force_clock(&mut self) -> Option<End> {
        if self.spin.progressed(self.driver.progress()) {
            return None;
        }
        if self.spin.policy == SpinPolicy::Unexpected {
            return Some(End::Spun);
        }
        match self.next(Boundary::Spinning) {
            Next::Acted { .. } | Next::Run { .. } => self.spin.pause(),
            Next::Wait(limit) => {
                let jump = self.spin.force(limit.map_or(Millis::MAX, |limit| limit.saturating_sub(self.now)));
                if self.owns_clock {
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
