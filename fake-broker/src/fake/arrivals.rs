//! The messages that the test has sent, on their way to the queue.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use winddown_harness::{Rule, Violation, Window};

use super::{Fake, State};
use crate::model::{NewMessage, QueueId};

/// How late a message may be by default: later than one whole long poll.
const SPREAD: Duration = Duration::from_secs(30);

struct Arrival {
    earliest: Duration,
    message: NewMessage,
}

#[derive(Default)]
pub(super) struct Arrivals {
    announced: u64,
    /// By ticket, which is the order of their sends.
    due: BTreeMap<u64, Arrival>,
    /// The tickets of those that arrive in order. Only the first has a step, so the search spends no runs on orders
    /// that differ only in the bodies.
    in_order: VecDeque<u64>,
}

impl Arrivals {
    /// Takes a message that could arrive by `time`.
    pub fn take_by(&mut self, time: Duration) -> Option<NewMessage> {
        let visible_at = |arrival: &Arrival| arrival.earliest + arrival.message.delay.unwrap_or_default();
        let (&ticket, _) = self.due.iter().find(|(_, arrival)| visible_at(arrival) <= time)?;
        self.due.remove(&ticket).map(|arrival| arrival.message)
    }
}

impl State {
    /// Has `message` arrive within `window`, or without one in order, at any moment soon.
    pub fn announce(&mut self, fake: &Fake, queue: QueueId, message: NewMessage, window: Option<Window>) {
        self.expect_delivery(queue);
        let earliest = fake.world.now() + window.map_or(Duration::ZERO, Window::earliest);
        let arrivals = &mut self.tracked(queue).arrivals;
        arrivals.announced += 1;
        let ticket = arrivals.announced;
        arrivals.due.insert(ticket, Arrival { earliest, message });
        if let Some(window) = window {
            return self.schedule_arrival(fake, queue, ticket, window);
        }
        arrivals.in_order.push_back(ticket);
        if arrivals.in_order.len() == 1 {
            self.schedule_arrival(fake, queue, ticket, (Duration::ZERO..=SPREAD).into());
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
        let actor = &self.tracked(queue).actor;
        let why = || format!("the test sent to {}, and no run received a message from it", actor.name());
        actor.require("deliver", || Violation::new(Rule::VACUOUS, why()));
    }

    fn schedule_arrival(&mut self, fake: &Fake, queue: QueueId, ticket: u64, window: Window) {
        let fake = fake.clone();
        let step = self.tracked(queue).actor.step("arrive", window).item(ticket);
        step.then_unnoticed(move |_| fake.state.lock().arrive(&fake, queue, ticket));
    }

    fn arrive(&mut self, fake: &Fake, queue: QueueId, ticket: u64) {
        let arrivals = &mut self.tracked(queue).arrivals;
        let Some(Arrival { message, .. }) = arrivals.due.remove(&ticket) else { return };
        if arrivals.in_order.front() == Some(&ticket) {
            arrivals.in_order.pop_front();
            let next = arrivals.in_order.front().and_then(|next| arrivals.due.get_key_value(next));
            if let Some((&next, arrival)) = next {
                let left = (arrival.earliest + SPREAD).saturating_sub(fake.world.now());
                self.schedule_arrival(fake, queue, next, (Duration::ZERO..=left).into());
            }
        }
        self.enqueue(fake, queue, message);
    }
}
