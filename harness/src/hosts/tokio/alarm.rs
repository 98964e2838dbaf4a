//! A timer that wakes nothing. It only keeps tokio from jumping past the time at which the world next acts.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Waker};

use tokio::time::{Instant, Sleep, sleep_until};

use crate::model::Millis;

#[derive(Default)]
pub(super) struct Alarm(Option<(Pin<Box<Sleep>>, Millis)>);

impl Alarm {
    pub(super) fn is_set_for(&self, time: Millis) -> bool {
        matches!(self.0, Some((_, set_for)) if set_for == time)
    }

    /// `deadline` is the world's `time` on tokio's clock. Gives false if that has passed already, which it has if
    /// the program has moved the clock itself.
    pub(super) fn set(&mut self, now: Millis, time: Millis, deadline: Instant) -> bool {
        let (sleep, set_for) = match &mut self.0 {
            // A reset to a later time would leave a wake-up at the old one, and so a tick that other runs lack.
            Some(alarm) if now < alarm.1 && alarm.1 < time => {
                alarm.0.set(sleep_until(deadline));
                alarm
            }
            Some(alarm) => {
                alarm.0.as_mut().reset(deadline);
                alarm
            }
            None => self.0.insert((Box::pin(sleep_until(deadline)), time)),
        };
        *set_for = time;
        let is_ahead = sleep.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending();
        if !is_ahead {
            self.clear();
        }
        is_ahead
    }

    pub(super) fn clear(&mut self) {
        self.0 = None;
    }
}
