//! One queue: sending, receiving and the passing of time.

use std::sync::Arc;
use std::time::Duration;

use super::fifo::{Recent, content_id};
use super::store::{Store, Stored, Visibility};
use super::{Change, Error, Message, MessageId, NewMessage, QueueId, Receipt, Receive, Settings};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct DeduplicationKey {
    /// Present if ids count per group.
    group: Option<Arc<str>>,
    id: Arc<str>,
}

#[derive(Debug)]
pub(super) struct QueueState {
    pub id: QueueId,
    pub name: Arc<str>,
    pub settings: Settings,
    pub store: Store,
    pub arrivals: u64,
    pub created_at: Duration,
    pub modified_at: Duration,
    pub purged_at: Option<Duration>,
    pub deleted_at: Option<Duration>,
    /// It was made ahead of a program that may create it with attributes of its own.
    pub provisional: bool,
    sent: Recent<DeduplicationKey, MessageId>,
    /// The number and revision of each message that a receive attempt returned.
    attempts: Recent<String, Vec<(u64, u32)>>,
}

impl QueueState {
    pub fn new(now: Duration, id: QueueId, name: Arc<str>, settings: Settings) -> Self {
        Self {
            id,
            name,
            store: Store::new(settings.fifo),
            settings,
            arrivals: 0,
            created_at: now,
            modified_at: now,
            purged_at: None,
            deleted_at: None,
            provisional: false,
            sent: Recent::new(),
            attempts: Recent::new(),
        }
    }

    fn place(&self, number: u64) -> MessageId {
        MessageId { queue: self.id, number }
    }

    pub fn advance(&mut self, now: Duration, changes: &mut Vec<Change>) {
        while let Some((at, number)) = self.store.next_timer()
            && at <= now
        {
            if let Visibility::HiddenUntil(_) = self.store.set_visibility(number, Visibility::Visible) {
                changes.push(Change::TimedOut(self.place(number)));
            }
        }
        while now >= self.settings.retention
            && let Some((number, stored)) = self.store.oldest()
            && stored.sent_at + self.settings.retention <= now
        {
            self.discard(number, changes);
        }
    }

    pub fn discard_all(&mut self, changes: &mut Vec<Change>) {
        self.sent = Recent::new();
        while let Some((number, _)) = self.store.oldest() {
            self.discard(number, changes);
        }
    }

    fn discard(&mut self, number: u64, changes: &mut Vec<Change>) {
        self.store.remove(number);
        changes.push(Change::Discarded(self.place(number)));
    }

    pub fn send(
        &mut self,
        now: Duration,
        mut message: NewMessage,
        changes: &mut Vec<Change>,
    ) -> Result<MessageId, Error> {
        message.check(&self.settings)?;
        let id = self.place(self.arrivals + 1);
        if self.settings.fifo {
            message.delay = None;
            let token = message.deduplication_id.get_or_insert_with(|| content_id(&message.body)).clone();
            let group = message.group.clone().filter(|_| self.settings.deduplicate_per_group);
            let key = DeduplicationKey { group, id: token };
            if let Some(earlier) = self.sent.get(now, &key) {
                return Ok(*earlier);
            }
            self.sent.insert(now, key, id);
        }
        let delay = message.delay.unwrap_or(self.settings.delay);
        let stored = Stored {
            id,
            content: Arc::new(message),
            sent_at: now,
            dead_letter_source: None,
            receives: 0,
            first_received_at: None,
            last_received_at: now,
            revision: 0,
            duplicate: false,
            visibility: if delay.is_zero() { Visibility::Visible } else { Visibility::DelayedUntil(now + delay) },
        };
        self.admit(stored, changes);
        Ok(id)
    }

    pub fn admit(&mut self, stored: Stored, changes: &mut Vec<Change>) {
        self.arrivals += 1;
        changes.push(Change::Arrived(self.place(self.arrivals), stored.content.body.clone()));
        self.store.insert(self.arrivals, stored);
    }

    /// Hides and returns what is available. What has had `max_receives` goes to `dead` instead.
    pub fn claim(
        &mut self,
        now: Duration,
        receive: &Receive,
        max_receives: Option<u32>,
        dead: &mut Vec<Stored>,
        changes: &mut Vec<Change>,
    ) -> Vec<Message> {
        let timeout = receive.visibility_timeout.unwrap_or(self.settings.visibility_timeout);
        let attempt = receive.attempt_id.as_ref().filter(|_| self.settings.fifo);
        if let Some(numbers) = attempt.and_then(|attempt| self.repeatable(now, attempt)) {
            return numbers.into_iter().map(|number| self.hide(now, number, timeout, changes)).collect();
        }
        let (mut messages, mut follower) = (Vec::new(), None);
        while messages.len() < receive.max_messages
            && let Some(number) = follower.filter(|_| !messages.is_empty()).or_else(|| self.store.first_ready())
        {
            follower = self.store.next_in_group(number);
            let stored = self.store.get_mut(number).expect("the indexes name stored messages");
            // A dead letter keeps its age, so it can expire behind a younger message.
            if stored.sent_at + self.settings.retention <= now {
                self.discard(number, changes);
            } else if max_receives.is_some_and(|most| stored.receives >= most) {
                stored.dead_letter_source = Some(self.name.clone());
                dead.extend(self.store.remove(number));
                changes.push(Change::DeadLettered(self.place(number)));
            } else {
                stored.receives += 1;
                stored.revision += 1;
                messages.push(self.hide(now, number, timeout, changes));
            }
        }
        if let Some(attempt) = attempt.filter(|_| !messages.is_empty()) {
            let numbers = messages.iter().map(|message| message.receipt.message.number);
            let taken = numbers.filter_map(|number| Some((number, self.store.get(number)?.revision))).collect();
            self.attempts.insert(now, attempt.clone(), taken);
        }
        messages
    }

    /// The messages of an earlier attempt, if none has been touched since.
    fn repeatable(&self, now: Duration, attempt: &String) -> Option<Vec<u64>> {
        let untouched = |&(number, revision)| (self.store.get(number)?.revision == revision).then_some(number);
        self.attempts.get(now, attempt)?.iter().map(untouched).collect()
    }

    fn hide(&mut self, now: Duration, number: u64, timeout: Duration, changes: &mut Vec<Change>) -> Message {
        let place = self.place(number);
        self.store.set_visibility(number, Visibility::HiddenUntil(now + timeout));
        let stored = self.store.get_mut(number).expect("the caller found the message");
        stored.last_received_at = now;
        let receipt = Receipt { message: place, receive: stored.receives };
        changes.push(Change::Hidden(receipt, timeout));
        Message {
            id: stored.id,
            receipt,
            content: stored.content.clone(),
            sent_at: stored.sent_at,
            dead_letter_source: stored.dead_letter_source.clone(),
            first_received_at: *stored.first_received_at.get_or_insert(now),
        }
    }
}
