use std::collections::BTreeMap;
use std::time::Duration;

use super::QueueId;
use super::limits::MAX_MESSAGE_SIZE;

/// A queue's attributes. The defaults are SQS's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How long a receive hides a message: up to 12 hours.
    pub visibility_timeout: Duration,
    /// How long a receive waits for a message, unless it says itself: up to 20 seconds.
    pub receive_wait: Duration,
    /// How long a new message is invisible: up to 15 minutes.
    pub delay: Duration,
    /// How long a message is kept: from a minute to 14 days.
    pub retention: Duration,
    /// The largest message in bytes: from 1 KiB to 1 MiB.
    pub max_message_size: usize,
    /// Where a message goes that is received too often. [`Queue::dead_letters`](crate::Queue::dead_letters) sets it.
    pub redrive: Option<Redrive>,
    /// Whether groups are delivered in order. The queue's name must then end in `.fifo`.
    pub fifo: bool,
    /// Whether a FIFO queue takes the body for a missing deduplication id.
    pub content_based_deduplication: bool,
    /// Whether a FIFO queue looks for duplicates within each group only.
    pub deduplicate_per_group: bool,
    /// Attributes that are kept for the wire protocol to show, and have no effect.
    pub inert: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            visibility_timeout: Duration::from_secs(30),
            receive_wait: Duration::ZERO,
            delay: Duration::ZERO,
            retention: Duration::from_secs(4 * 24 * 3600),
            max_message_size: MAX_MESSAGE_SIZE,
            redrive: None,
            fifo: false,
            content_based_deduplication: false,
            deduplicate_per_group: false,
            inert: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Those of [`Queue::new`](crate::Queue::new) for a queue of this name.
    pub fn for_name(name: &str) -> Settings {
        let fifo = name.ends_with(".fifo");
        Settings { fifo, content_based_deduplication: fifo, ..Settings::default() }
    }

    /// Whether `other` is of the same type, and changes nothing that has been set here.
    pub(super) fn leaves_room_for(&self, other: &Settings) -> bool {
        let unset = Settings::default();
        macro_rules! agree {
            ($($field:ident),*) => { $((self.$field == unset.$field || self.$field == other.$field))&&* };
        }
        self.fifo == other.fifo && agree!(visibility_timeout, receive_wait, delay, retention, max_message_size, redrive)
    }
}

/// A queue's dead-letter policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Redrive {
    /// The dead-letter queue.
    pub target: QueueId,
    /// A message moves instead of being received more often than this.
    pub max_receives: u32,
}

/// The options of one receive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Receive {
    pub(crate) max_messages: usize,
    pub(crate) wait: Option<Duration>,
    pub(crate) visibility_timeout: Option<Duration>,
    pub(crate) attempt_id: Option<String>,
}

impl Receive {
    /// Asks for up to this many messages, from 1 to 10, with the queue's wait and visibility timeout.
    pub fn up_to(max_messages: usize) -> Self {
        Self { max_messages, wait: None, visibility_timeout: None, attempt_id: None }
    }

    /// Waits this long for a message, up to 20 seconds. Zero is a short poll.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.wait = Some(wait);
        self
    }

    /// Hides what it receives for this long, up to 12 hours.
    pub fn visibility_timeout(mut self, timeout: Duration) -> Self {
        self.visibility_timeout = Some(timeout);
        self
    }

    /// On a FIFO queue, a retry with the same id gets the same messages for five minutes.
    pub fn attempt_id(mut self, id: impl Into<String>) -> Self {
        self.attempt_id = Some(id.into());
        self
    }
}
