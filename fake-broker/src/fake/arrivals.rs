//! The messages that the test has sent, on their way to the queue.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use winddown_harness::{Rule, Violation, Window};

use super::{Fake, State};
use crate::model::{NewMessage, QueueId};

/// How late a message may be by default: later than one whole long poll.
const SPREAD: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Arrivals {
    announced: u64,
    /// By the order of their sends, each with its earliest time.
    due: BTreeMap<u64, (Duration, NewMessage)>,
    /// Those that arrive in order, each with its latest time. Only the first has a step, so the
    /// search spends no runs on orders that differ only in the bodies.
    in_order: VecDeque<(u64, Duration)>,
}

impl Arrivals {
    /// Takes a message that could arrive by `time`.
    pub fn take_by(&mut self, time: Duration) -> Option<NewMessage> {
        let ticket =
            *self.due.iter().find(|(_, (earliest, message))| *earliest + message.delay.unwrap_or_default() <= time)?.0;
        self.due.remove(&ticket).map(|(_, message)| message)
    }
}

impl State {
    /// Has `message` arrive within `window`, or without one in order, at any moment soon.
    pub fn announce(&mut self, fake: &Fake, queue: QueueId, message: NewMessage, window: Option<Window>) {
        self.expect_delivery(queue);
        let now = fake.world.now();
        let arrivals = &mut self.lane(queue).arrivals;
        arrivals.announced += 1;
        let ticket = arrivals.announced;
        arrivals.due.insert(ticket, (now + window.map_or(Duration::ZERO, Window::earliest), message));
        match window {
            Some(window) => self.schedule_arrival(fake, queue, ticket, window),
            None => {
                arrivals.in_order.push_back((ticket, now + SPREAD));
                if arrivals.in_order.len() == 1 {
                    self.schedule_arrival(fake, queue, ticket, (Duration::ZERO..=SPREAD).into());
                }
            }
        }
    }

    pub fn preload(&mut self, fake: &Fake, queue: QueueId, message: NewMessage) {
        self.expect_delivery(queue);
        self.enqueue(fake, queue, message);
    }

    pub(super) fn enqueue(&mut self, fake: &Fake, queue: QueueId, message: NewMessage) {
        // The message was checked when it was sent, but the program may have deleted or changed the queue since.
        let _ = self.broker.send(fake.world.now(), queue, message);
        self.apply_changes(fake);
    }

    fn expect_delivery(&mut self, queue: QueueId) {
        let actor = &self.lane(queue).actor;
        actor.require("deliver", || {
            Violation::new(
                Rule::VACUOUS,
                format!("the test sent to {}, and no run received a message from it", actor.name()),
            )
        });
    }

    fn schedule_arrival(&mut self, fake: &Fake, queue: QueueId, ticket: u64, window: Window) {
        let fake = fake.clone();
        let step = self.lane(queue).actor.step("arrive", window).item(ticket);
        step.then_unnoticed(move |_| fake.state.lock().arrive(&fake, queue, ticket));
    }

    fn arrive(&mut self, fake: &Fake, queue: QueueId, ticket: u64) {
        let arrivals = &mut self.lane(queue).arrivals;
        let Some((_, message)) = arrivals.due.remove(&ticket) else { return };
        if arrivals.in_order.front().is_some_and(|(first, _)| *first == ticket) {
            arrivals.in_order.pop_front();
            if let Some(&(next, latest)) = arrivals.in_order.front() {
                let left = latest.saturating_sub(fake.world.now());
                self.schedule_arrival(fake, queue, next, (Duration::ZERO..=left).into());
            }
        }
        self.enqueue(fake, queue, message);
    }
}
