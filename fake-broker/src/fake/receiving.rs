//! The client's side of a receive.

use std::pin::Pin;
use std::task::{Context, Poll};

use winddown_harness::fake::{InFlight, Site};

use super::polls::{Consumer, PollState, Reply};
use super::{Fake, act};
use crate::model::{QueueId, Receive};
use crate::rules;

/// A receive that has begun. Dropping it is an abort.
pub(crate) struct Receiving {
    fake: Fake,
    queue: QueueId,
    site: Option<Site>,
    /// `None` once the reply has been read.
    id: Option<u64>,
    _in_flight: InFlight,
}

impl Receiving {
    pub fn begin(fake: Fake, queue: QueueId, receive: Receive, site: Option<Site>) -> Self {
        let mut state = fake.state.lock();
        let tracked = state.tracked(queue);
        let name = tracked.actor.name();
        act(tracked.actor.event("receive"), site, || format!("starts a receive on {name}"));
        if tracked.receives_forbidden {
            let why = format!("a receive on {name} began after intake should have stopped");
            tracked.actor.fail(rules::LATE_RECEIVE, why);
        }
        let in_flight = tracked.actor.in_flight("receive", site);
        let consumer = if fake.world.has_exited() { Consumer::Dead } else { Consumer::Listening(None) };
        let id = state.begin_poll(&fake, queue, receive, consumer);
        drop(state);
        Self { fake, queue, site, id: Some(id), _in_flight: in_flight }
    }
}

impl Future for Receiving {
    type Output = Reply;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Reply> {
        let Self { fake, queue, site, id, .. } = self.get_mut();
        let mut state = fake.state.lock();
        let tracked = state.tracked(*queue);
        let Some(poll) = id.and_then(|id| tracked.polls.get(id)).filter(|poll| poll.has_listener()) else {
            return Poll::Pending;
        };
        // A process that has exited reads no reply, however close it came.
        if !matches!(poll.state, PollState::Replied(_)) || fake.world.has_exited() {
            poll.consumer = Consumer::Listening(Some(cx.waker().clone()));
            return Poll::Pending;
        }
        let Some(PollState::Replied(reply)) = id.take().and_then(|id| tracked.polls.remove(id)).map(|poll| poll.state)
        else {
            unreachable!("the poll has its reply");
        };
        let name = tracked.actor.name();
        match reply.as_deref() {
            Ok([]) => act(tracked.actor.event("empty"), *site, || format!("gets nothing from {name}")),
            Ok(messages) => {
                let stopping = fake.world.is_stop_requested();
                for message in messages {
                    let number = message.number();
                    act(tracked.actor.event("deliver").item(number), *site, || format!("gets {name} #{number}"));
                    tracked.ledger.delivered(message, stopping);
                }
            }
            Err(error) => act(tracked.actor.event("error"), *site, || format!("gets an error from {name}: {error}")),
        }
        Poll::Ready(reply)
    }
}

impl Drop for Receiving {
    fn drop(&mut self) {
        let Some(id) = self.id.filter(|_| self.fake.world.is_live()) else { return };
        let mut state = self.fake.state.lock();
        let tracked = state.tracked(self.queue);
        let Some(poll) = tracked.polls.get(id).filter(|poll| poll.has_listener()) else { return };
        poll.consumer = Consumer::Aborted;
        act(tracked.actor.event("abort"), self.site, || format!("drops its receive on {}", tracked.actor.name()));
        tracked.actor.count("aborted_receive");
        tracked.abandon(id);
    }
}
