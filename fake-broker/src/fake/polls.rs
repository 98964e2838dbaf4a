//! The broker's side of a receive: the request, the wait, the claim and the reply.

use std::task::Waker;
use std::time::Duration;

use winddown_harness::Window;
use winddown_harness::fake::{Brief, Released, Scheduled};

use super::{Fake, Fault, REQUEST, State, outlives_client};
use crate::model::{Error, Message, Operation, QueueId, Receive};

/// From a message's becoming available to a waiting poll's taking it.
const CLAIM: Window = Window::millis(0, 5);

pub(super) type Reply = Result<Vec<Message>, Error>;

pub(super) enum PollState {
    Requested,
    Waiting { until: Duration, expiry: Scheduled },
    Replying(Reply),
    Replied(Reply),
}

pub(super) enum Consumer {
    Listening(Option<Waker>),
    Aborted,
    /// Killed, or a task that began its receive after the exit.
    Dead,
}

pub(super) struct Poll {
    pub id: u64,
    pub receive: Receive,
    pub state: PollState,
    pub consumer: Consumer,
}

impl Poll {
    pub fn claimed(&self) -> &[Message] {
        match &self.state {
            PollState::Replying(Ok(messages)) | PollState::Replied(Ok(messages)) => messages,
            _ => &[],
        }
    }

    fn has_reply(&self) -> bool {
        matches!(self.state, PollState::Replying(_) | PollState::Replied(_))
    }

    pub fn has_listener(&self) -> bool {
        matches!(self.consumer, Consumer::Listening(_))
    }
}

/// The step that ends a delay or a visibility timeout for the polls that wait.
struct Timer {
    due: Duration,
    step: Scheduled,
}

#[derive(Default)]
pub(super) struct Polls {
    /// In the order of their ids.
    pub open: Vec<Poll>,
    begun: u64,
    claim_is_scheduled: bool,
    timer: Option<Timer>,
}

impl Polls {
    pub fn get(&mut self, id: u64) -> Option<&mut Poll> {
        let index = self.open.binary_search_by_key(&id, |poll| poll.id).ok()?;
        Some(&mut self.open[index])
    }

    pub fn remove(&mut self, id: u64) -> Option<Poll> {
        let poll = self.open.remove(self.open.binary_search_by_key(&id, |poll| poll.id).ok()?);
        if let PollState::Waiting { expiry, .. } = &poll.state {
            expiry.cancel();
        }
        Some(poll)
    }

    /// The replies die with the program. The broker's side of the other polls may still go on.
    pub fn kill(&mut self) {
        self.open.retain(|poll| !poll.has_reply());
        self.open.iter_mut().filter(|poll| poll.has_listener()).for_each(|poll| poll.consumer = Consumer::Dead);
    }

    fn waiting(&self) -> impl Iterator<Item = (u64, Duration)> {
        self.open.iter().filter_map(|poll| match poll.state {
            PollState::Waiting { until, .. } => Some((poll.id, until)),
            _ => None,
        })
    }
}

impl State {
    pub(super) fn begin_poll(&mut self, fake: &Fake, queue: QueueId, receive: Receive, consumer: Consumer) -> u64 {
        let tracked = self.tracked(queue);
        tracked.polls.begun += 1;
        let (id, fake) = (tracked.polls.begun, fake.clone());
        tracked.polls.open.push(Poll { id, receive, state: PollState::Requested, consumer });
        tracked.actor.step("request", REQUEST).then_unnoticed(move |_| fake.state.lock().accept_poll(&fake, queue, id));
        id
    }

    fn accept_poll(&mut self, fake: &Fake, queue: QueueId, id: u64) {
        let (now, tracked) = (fake.world.now(), &mut self.queues[queue.0]);
        let Some(poll) = tracked.polls.get(id) else { return };
        let is_retry = poll.receive.attempt_id.is_some();
        let accepted = match tracked.faults.refusal(&tracked.actor, Operation::Receive) {
            Some(error) => Err(error),
            None => self.broker.accept(now, queue, &poll.receive),
        };
        match accepted {
            Err(error) => self.reply(fake, queue, id, Err(error)),
            Ok(Duration::ZERO) => {
                let misses = self.broker.has_ready(queue)
                    && tracked.faults.strikes(&tracked.actor, Operation::Receive, Fault::ShortReceive);
                if misses || !self.claim(fake, queue, id) {
                    self.reply(fake, queue, id, Ok(Vec::new()));
                }
            }
            Ok(wait) => {
                let expiring = fake.clone();
                let expire = move |_: Released<'_>| expiring.state.lock().reply(&expiring, queue, id, Ok(Vec::new()));
                let expiry = tracked.actor.step("wait_ends", wait).then_unnoticed(expire);
                poll.state = PollState::Waiting { until: now + wait, expiry };
                // What an earlier attempt took is hidden, so no claim step would come for it.
                if is_retry {
                    self.claim(fake, queue, id);
                }
            }
        }
        self.apply_changes(fake);
        self.serve_polls(fake, queue);
    }

    /// Makes sure that a step is on its way for whatever the waiting polls can get.
    pub(super) fn serve_polls(&mut self, fake: &Fake, queue: QueueId) {
        let tracked = &mut self.queues[queue.0];
        if tracked.polls.claim_is_scheduled {
            return;
        }
        let Some(last_end) = tracked.polls.waiting().map(|(_, until)| until).max() else { return };
        let fake = fake.clone();
        if self.broker.has_ready(queue) {
            tracked.polls.claim_is_scheduled = true;
            tracked.actor.step("claim", CLAIM).then_unnoticed(move |_| fake.state.lock().offer(&fake, queue));
            return;
        }
        let due = self.broker.next_timer(queue).filter(|due| *due < last_end);
        if due == tracked.polls.timer.as_ref().map(|timer| timer.due) {
            return;
        }
        if let Some(timer) = tracked.polls.timer.take() {
            timer.step.cancel();
        }
        tracked.polls.timer = due.map(|due| {
            let step = tracked.actor.step("timer", due.saturating_sub(fake.world.now()));
            Timer { due, step: step.then_unnoticed(move |_| fake.state.lock().fire_timer(&fake, queue)) }
        });
    }

    fn fire_timer(&mut self, fake: &Fake, queue: QueueId) {
        self.tracked(queue).polls.timer = None;
        self.broker.advance(fake.world.now(), queue);
        self.apply_changes(fake);
        self.serve_polls(fake, queue);
    }

    /// Lets one of the waiting polls take what is there.
    fn offer(&mut self, fake: &Fake, queue: QueueId) {
        let tracked = self.tracked(queue);
        let waiting: Vec<_> = tracked.polls.waiting().collect();
        if !waiting.is_empty() {
            let (id, _) = waiting[tracked.actor.choose("consumer", waiting.len())];
            self.claim(fake, queue, id);
        }
        self.apply_changes(fake);
        self.tracked(queue).polls.claim_is_scheduled = false;
        self.serve_polls(fake, queue);
    }

    /// Says whether that was the end of the poll's wait.
    fn claim(&mut self, fake: &Fake, queue: QueueId, id: u64) -> bool {
        let tracked = &mut self.queues[queue.0];
        let Some(poll) = tracked.polls.get(id) else { return true };
        if !poll.has_listener() && (!self.broker.has_ready(queue) || !outlives_client(&tracked.actor)) {
            tracked.polls.remove(id);
            return true;
        }
        if poll.receive.max_messages > 1
            && self.broker.counts(fake.world.now(), queue).visible > 1
            && tracked.faults.strikes(&tracked.actor, Operation::Receive, Fault::ShortReceive)
        {
            poll.receive.max_messages = 1;
        }
        let reply = self.take_for(fake, queue, id, fake.world.now());
        if reply.as_ref().is_ok_and(Vec::is_empty) {
            return false;
        }
        self.reply(fake, queue, id, reply);
        true
    }

    pub(super) fn take_for(&mut self, fake: &Fake, queue: QueueId, id: u64, at: Duration) -> Reply {
        let poll = self.queues[queue.0].polls.get(id).expect("the caller found the poll");
        let reply = self.broker.claim(at, queue, &poll.receive);
        let timeout = poll.receive.visibility_timeout.unwrap_or(self.broker.settings(queue).visibility_timeout);
        let listening = poll.has_listener();
        let was_serving = std::mem::replace(&mut self.tracked(queue).polls.claim_is_scheduled, true);
        self.apply_changes(fake);
        let tracked = self.tracked(queue);
        tracked.polls.claim_is_scheduled = was_serving;
        for number in reply.iter().flatten().map(Message::number) {
            tracked.actor.event("hidden").item(number).say(|| {
                let fate = match (listening, fake.world.has_exited()) {
                    (true, false) => "; the reply is on its way",
                    (true, true) => " for the receive that was left pending",
                    (false, _) => " for a receive that its client has dropped",
                };
                format!("hides #{number} for {}{fate}", Brief(timeout))
            });
        }
        reply
    }

    fn reply(&mut self, fake: &Fake, queue: QueueId, id: u64, reply: Reply) {
        let tracked = self.tracked(queue);
        let Some(poll) = tracked.polls.get(id) else { return };
        let listening = poll.has_listener();
        let can_be_lost = listening && reply.is_ok();
        let lost = if can_be_lost { tracked.faults.lost_reply(&tracked.actor, Operation::Receive) } else { None };
        let reply = lost.map_or(reply, Err);
        if let PollState::Waiting { expiry, .. } = std::mem::replace(&mut poll.state, PollState::Replying(reply)) {
            expiry.cancel();
        }
        if !listening {
            return tracked.abandon(id);
        }
        let step = match poll.claimed() {
            [first, ..] => tracked.actor.step("reply", tracked.reply_time).item(first.number()),
            [] => tracked.actor.step("empty_reply", tracked.reply_time),
        };
        let fake = fake.clone();
        step.then(move |_| fake.state.lock().tracked(queue).hand_over(id));
    }
}

impl super::TrackedQueue {
    fn hand_over(&mut self, id: u64) {
        let Some(poll) = self.polls.get(id) else { return };
        if let PollState::Replying(reply) = std::mem::replace(&mut poll.state, PollState::Requested) {
            poll.state = PollState::Replied(reply);
        }
        if let Consumer::Listening(waker) = &mut poll.consumer
            && let Some(waker) = waker.take()
        {
            waker.wake();
        }
    }

    /// Nobody will read this poll's reply. If it has none yet, the broker's side may still go on.
    pub(super) fn abandon(&mut self, id: u64) {
        let Some(poll) = self.polls.get(id).filter(|poll| poll.has_reply()) else { return };
        if let Consumer::Aborted = poll.consumer {
            poll.claimed().iter().for_each(|message| self.ledger.taken_by_aborted_receive(message.receipt));
        }
        self.polls.remove(id);
    }
}
