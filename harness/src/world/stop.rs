//! Waiting for the stop request, and bounding the stop.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use super::World;
use super::agenda::STOP_STEP;
use super::bounds::{Bound, vacate};
use crate::model::{Owner, Site, Timing, millis, source_line};

impl World {
    /// Resolves when the stop request lands, or at once if it has.
    pub fn stop_request(&self) -> StopRequest {
        StopRequest { world: self.clone(), slot: None }
    }

    /// Lands the stop request once the tasks are idle, unless a script places it.
    pub fn request_stop(&self) {
        self.with(|state| {
            let stop = state.agenda.step(STOP_STEP);
            if stop.is_pending() && stop.owner != Owner::Script {
                state.agenda.retime(STOP_STEP, Timing::Prompt);
            }
        });
    }

    /// Whether the stop request has landed. Asking does not count as seeing it.
    pub fn is_stop_requested(&self) -> bool {
        self.with(|state| state.record.stop.is_some())
    }

    /// Whether the stop request waited for its time: until the run was idle, or the test's script asked for it.
    /// Any other was aimed by the search, at a program that was in the middle of something.
    pub fn is_stop_unhurried(&self) -> bool {
        self.with(|state| {
            state.record.stop.is_some()
                && (state.program.stopped_when_idle || state.agenda.step(STOP_STEP).owner == Owner::Script)
        })
    }

    /// Says that the program has met something that stands for a stop request, so that the run tests something.
    pub(crate) fn count_as_stopped(&self) {
        self.with(|state| state.record.stop_seen = true);
    }

    /// Starts a bound, which `site` stated.
    pub fn deadline(&self, bound: Duration, site: Site) -> Deadline {
        let length = millis(bound);
        self.show_deadline(Duration::from_millis(length), || source_line(site));
        let slot = self.with(|state| {
            state.catch_up();
            if state.host.asleep {
                state.host.wake();
            }
            Some(state.bounds.add(Bound { length, deadline: state.record.clock.now + length, site }))
        });
        Deadline { world: self.clone(), slot }
    }
}

/// The future of the stop request. Any number of tasks may wait on one each.
#[must_use = "this does nothing unless it is awaited"]
#[derive(Debug)]
pub struct StopRequest {
    world: World,
    slot: Option<usize>,
}

impl Future for StopRequest {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let StopRequest { world, slot } = self.get_mut();
        let (landed, _replaced) = world.with(|state| {
            if state.record.stop.is_some() {
                state.record.stop_seen |= !state.has_exited();
                *slot = None;
                return (true, None);
            }
            state.listen();
            let waiters = &mut state.attachments.stop_waiters;
            let slot = *slot.get_or_insert_with(|| {
                waiters.push(None);
                waiters.len() - 1
            });
            (false, waiters[slot].replace(cx.waker().clone()))
        });
        if landed { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for StopRequest {
    fn drop(&mut self) {
        if let Some(slot) = self.slot {
            drop(self.world.with(|state| vacate(&mut state.attachments.stop_waiters, slot)));
        }
    }
}

/// A bound in force. The run fails if it still exists when its time is up.
#[must_use = "the bound ends when this is dropped"]
#[derive(Debug)]
pub struct Deadline {
    world: World,
    slot: Option<usize>,
}

impl Drop for Deadline {
    fn drop(&mut self) {
        let Some(slot) = self.slot else { return };
        self.world.with(|state| {
            state.catch_up();
            let counts = !state.has_exited() && state.is_live() && state.host.origin.is_some();
            state.bounds.remove(slot, if counts { state.record.clock.now } else { 0 });
            if let (false, Some(stop)) = (state.has_exited(), &mut state.record.stop) {
                stop.finished = Some(state.record.clock.now);
                state.program.milestone = state.record.clock.read();
            }
        });
    }
}
