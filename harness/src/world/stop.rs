//! Waiting for the stop request.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::World;
use super::agenda::Owner;
use super::cursor::STOP_STEP;
use super::deadline::vacate;
use super::strategy::Timing;

impl World {
    /// Resolves when the stop request lands, or at once if it has.
    pub fn stop_request(&self) -> StopRequest {
        StopRequest { world: self.clone(), slot: None }
    }

    /// Lands the stop request once the tasks are idle, unless a script places it.
    pub fn request_stop(&self) {
        self.with(|state| {
            let stop = &state.agenda.steps[STOP_STEP as usize];
            if stop.is_pending() && stop.owner != Owner::Script && state.control.is_none() {
                state.agenda.retime(STOP_STEP, Timing::Prompt);
            }
        });
    }

    /// Whether the stop request has landed. Asking does not count as seeing it.
    pub fn is_stop_requested(&self) -> bool {
        self.with(|state| state.run.stop.is_some())
    }

    /// Whether the stop request waited for its time: until the run had gone quiet, or the test's script asked for it.
    /// Any other was aimed by the search, at a program that was in the middle of something.
    pub fn is_stop_unhurried(&self) -> bool {
        self.with(|state| {
            let is_scripted = state.agenda.steps[STOP_STEP as usize].owner == Owner::Script;
            state.run.stop.is_some() && (state.run.stopped_at_rest || is_scripted)
        })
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
            if state.run.stop.is_some() {
                state.run.stop_seen |= !state.has_exited();
                *slot = None;
                return (true, None);
            }
            state.listen();
            let index = *slot.get_or_insert_with(|| {
                state.stop_waiters.push(None);
                state.stop_waiters.len() - 1
            });
            (false, state.stop_waiters[index].replace(cx.waker().clone()))
        });
        if landed { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Drop for StopRequest {
    fn drop(&mut self) {
        let Some(index) = self.slot else { return };
        drop(self.world.with(|state| {
            let waker = state.stop_waiters.get_mut(index)?.take();
            vacate(&mut state.stop_waiters, index);
            waker
        }));
    }
}
