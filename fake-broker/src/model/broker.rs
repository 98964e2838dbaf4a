use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::limits::{MAX_IN_FLIGHT, check_name, invalid};
use super::queue::QueueState;
use super::{Change, Counts, Error, ErrorKind, Message, MessageId, NewMessage, QueueId, Receive, Settings};

/// How long a purge blocks the next one, and a deleted queue its name.
const COOL_DOWN: Duration = Duration::from_secs(60);

/// The queues of one account. `now` must never go back from one call to the next.
#[derive(Debug, Default)]
pub struct Broker {
    queues: Vec<QueueState>,
    by_name: BTreeMap<Arc<str>, QueueId>,
    changes: Vec<Change>,
    /// The Unix time at which `now` is zero, if clients outside the process see it.
    pub(crate) external_epoch: Option<Duration>,
}

fn no_queue(name: &str) -> Error {
    ErrorKind::QueueDoesNotExist.because(format!("the queue {name:?} does not exist"))
}

impl Broker {
    /// Creates a queue, or finds the one that has this name and these settings.
    pub fn create_queue(&mut self, now: Duration, name: &str, settings: Settings) -> Result<QueueId, Error> {
        check_name(name, settings.fifo)?;
        self.check_settings(&settings)?;
        if let Some(id) = self.by_name.get(name) {
            let queue = &mut self.queues[id.0];
            let Some(deleted_at) = queue.deleted_at else {
                if queue.settings != settings && !(queue.provisional && queue.settings.leaves_room_for(&settings)) {
                    return Err(ErrorKind::QueueNameExists.because(format!("{name:?} exists with other attributes")));
                }
                (queue.settings, queue.provisional) = (settings, false);
                return Ok(*id);
            };
            if now < deleted_at + COOL_DOWN {
                let why = format!("{name:?} was deleted in the last 60 seconds");
                return Err(ErrorKind::QueueDeletedRecently.because(why));
            }
        }
        let (id, name) = (QueueId(self.queues.len()), Arc::<str>::from(name));
        self.by_name.insert(name.clone(), id);
        self.queues.push(QueueState::new(now, id, name, settings));
        Ok(id)
    }

    pub(crate) fn make_provisional(&mut self, queue: QueueId) {
        self.queues[queue.0].provisional = true;
    }

    /// Looks a queue up by name.
    pub fn find(&self, name: &str) -> Result<QueueId, Error> {
        self.lookup(name).ok_or_else(|| no_queue(name))
    }

    pub(crate) fn lookup(&self, name: &str) -> Option<QueueId> {
        self.by_name.get(name).copied().filter(|id| self.queues[id.0].deleted_at.is_none())
    }

    /// How many queues there have ever been.
    pub(crate) fn created(&self) -> usize {
        self.queues.len()
    }

    /// Every queue, in the order of their names.
    pub fn queues(&self) -> impl Iterator<Item = QueueId> {
        self.by_name.values().copied().filter(|id| self.queues[id.0].deleted_at.is_none())
    }

    /// A queue's name.
    pub fn name(&self, queue: QueueId) -> &str {
        &self.queues[queue.0].name
    }

    /// A queue's settings.
    pub fn settings(&self, queue: QueueId) -> &Settings {
        &self.queues[queue.0].settings
    }

    /// When a queue was created, and when its settings last changed.
    pub fn created_and_modified(&self, queue: QueueId) -> (Duration, Duration) {
        let queue = &self.queues[queue.0];
        (queue.created_at, queue.modified_at)
    }

    /// Replaces a queue's settings.
    pub fn configure(&mut self, now: Duration, queue: QueueId, settings: Settings) -> Result<(), Error> {
        self.check_settings(&settings)?;
        let (queue, _) = self.open(now, queue)?;
        if settings.fifo != queue.settings.fifo {
            return Err(ErrorKind::InvalidAttributeName.because("FifoQueue cannot be changed"));
        }
        (queue.settings, queue.modified_at) = (settings, now);
        Ok(())
    }

    /// Discards every message of a queue, and forgets their deduplication ids.
    pub fn purge(&mut self, now: Duration, queue: QueueId) -> Result<(), Error> {
        let (queue, changes) = self.open(now, queue)?;
        if queue.purged_at.is_some_and(|at| now < at + COOL_DOWN) {
            return Err(ErrorKind::PurgeQueueInProgress.because("a queue can be purged once in 60 seconds"));
        }
        queue.purged_at = Some(now);
        queue.discard_all(changes);
        Ok(())
    }

    /// Deletes a queue with its messages.
    pub fn delete_queue(&mut self, now: Duration, queue: QueueId) -> Result<(), Error> {
        let (queue, changes) = self.open(now, queue)?;
        queue.deleted_at = Some(now);
        queue.discard_all(changes);
        Ok(())
    }

    /// Checks a message that a test sends, after putting it in a group if a FIFO queue needs one.
    pub fn complete(&self, queue: QueueId, mut message: NewMessage) -> Result<NewMessage, Error> {
        let settings = self.settings(queue);
        if settings.fifo {
            message.group.get_or_insert_with(|| "default".into());
        }
        message.check(settings).map(|()| message)
    }

    /// Adds a message. A FIFO queue drops a duplicate, and returns the earlier message's id.
    pub fn send(&mut self, now: Duration, queue: QueueId, message: NewMessage) -> Result<MessageId, Error> {
        let (queue, changes) = self.open(now, queue)?;
        queue.send(now, message, changes)
    }

    /// The first half of a receive: checks the request, and returns how long it may wait.
    pub fn accept(&mut self, now: Duration, queue: QueueId, receive: &Receive) -> Result<Duration, Error> {
        receive.check()?;
        let (queue, _) = self.open(now, queue)?;
        let wait = receive.wait.unwrap_or(queue.settings.receive_wait);
        if wait.is_zero() && !queue.settings.fifo && queue.store.counts().hidden >= MAX_IN_FLIGHT {
            return Err(ErrorKind::OverLimit.because(format!("{MAX_IN_FLIGHT} messages are in flight")));
        }
        Ok(wait)
    }

    /// Whether a claim would have found something, as of the last call that told the time.
    pub fn has_ready(&self, queue: QueueId) -> bool {
        let store = &self.queues[queue.0].store;
        store.first_ready().is_some() && store.counts().hidden < MAX_IN_FLIGHT
    }

    /// The second half of an accepted receive: hides and returns what is available now.
    pub fn claim(&mut self, now: Duration, queue: QueueId, receive: &Receive) -> Result<Vec<Message>, Error> {
        let redrive = self.settings(queue).redrive.filter(|to| self.queues[to.target.0].deleted_at.is_none());
        let (queue, changes) = self.open(now, queue)?;
        if queue.store.counts().hidden >= MAX_IN_FLIGHT {
            return Ok(Vec::new());
        }
        let mut dead = Vec::new();
        let messages = queue.claim(now, receive, redrive.map(|to| to.max_receives), &mut dead, changes);
        if let Some(redrive) = redrive {
            let target = &mut self.queues[redrive.target.0];
            for mut stored in dead {
                if target.settings.fifo {
                    stored.sent_at = now;
                }
                target.admit(stored, &mut self.changes);
            }
        }
        Ok(messages)
    }

    /// Ends the delays, visibility timeouts and retention periods that are due. Every other
    /// operation does this first.
    pub fn advance(&mut self, now: Duration, queue: QueueId) {
        self.queues[queue.0].advance(now, &mut self.changes);
    }

    /// When the next delay or visibility timeout of a queue ends.
    pub fn next_timer(&self, queue: QueueId) -> Option<Duration> {
        self.queues[queue.0].store.next_timer().map(|(at, _)| at)
    }

    /// How many messages a queue holds.
    pub fn counts(&mut self, now: Duration, queue: QueueId) -> Counts {
        self.advance(now, queue);
        self.queues[queue.0].store.counts()
    }

    /// The bodies of a queue's messages in every state, oldest first.
    pub fn bodies(&self, queue: QueueId) -> impl Iterator<Item = &str> {
        self.queues[queue.0].store.all().map(|stored| &*stored.content.body)
    }

    /// What has happened to messages since the last call, in order.
    pub fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }

    pub(crate) fn changes(&self) -> &[Change] {
        &self.changes
    }

    pub(super) fn open(&mut self, now: Duration, queue: QueueId) -> Result<(&mut QueueState, &mut Vec<Change>), Error> {
        let queue = &mut self.queues[queue.0];
        if queue.deleted_at.is_some() {
            return Err(no_queue(&queue.name));
        }
        queue.advance(now, &mut self.changes);
        Ok((queue, &mut self.changes))
    }

    fn check_settings(&self, settings: &Settings) -> Result<(), Error> {
        settings.check()?;
        if settings.redrive.is_some_and(|redrive| self.settings(redrive.target).fifo != settings.fifo) {
            return Err(invalid("a dead-letter queue must be of the same type as its source"));
        }
        Ok(())
    }
}
