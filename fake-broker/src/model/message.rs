use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use super::{Error, ErrorKind};

/// A queue of one broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct QueueId(pub(crate) usize);

/// A message's place in a queue. It prints in the shape of SQS's ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MessageId {
    pub(crate) queue: QueueId,
    pub(crate) number: u64,
}

impl MessageId {
    /// The number that reports use: 1 for the first message to arrive in the queue.
    pub fn number(self) -> u64 {
        self.number
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (queue, number) = text.split_once(ID_MIDDLE)?;
        Some(Self { queue: QueueId(queue.parse().ok()?), number: number.parse().ok()? })
    }
}

const ID_MIDDLE: &str = "-0000-4000-8000-";

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08}{ID_MIDDLE}{:012}", self.queue.0, self.number)
    }
}

/// The right to delete a message or change its visibility. Each receive issues a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Receipt {
    pub(crate) message: MessageId,
    pub(crate) receive: u32,
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", self.message, self.receive)
    }
}

impl FromStr for Receipt {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (message, receive) = text.split_once('+')?;
            Some(Self { message: MessageId::parse(message)?, receive: receive.parse().ok()? })
        };
        parse().ok_or_else(|| ErrorKind::ReceiptHandleIsInvalid.because(format!("{text:?} is not a receipt handle")))
    }
}

impl From<&Message> for Receipt {
    fn from(message: &Message) -> Self {
        message.receipt
    }
}

impl From<Message> for Receipt {
    fn from(message: Message) -> Self {
        message.receipt
    }
}

impl From<&Receipt> for Receipt {
    fn from(receipt: &Receipt) -> Self {
        *receipt
    }
}

/// A typed value that travels beside a message's body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute {
    /// `String`, `Number` or `Binary`, with an optional `.label`.
    pub data_type: String,
    /// The value.
    pub value: AttributeValue,
}

/// The value of an [`Attribute`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AttributeValue {
    /// For the types `String` and `Number`.
    Text(String),
    /// For the type `Binary`.
    Binary(Vec<u8>),
}

impl AttributeValue {
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }
}

/// A message to send. A string converts into one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct NewMessage {
    pub(crate) body: Arc<str>,
    pub(crate) delay: Option<Duration>,
    pub(crate) group: Option<Arc<str>>,
    pub(crate) deduplication_id: Option<Arc<str>>,
    pub(crate) attributes: BTreeMap<String, Attribute>,
    pub(crate) trace_header: Option<String>,
}

impl NewMessage {
    /// A message with this body and nothing else.
    pub fn new(body: impl AsRef<str>) -> Self {
        Self {
            body: body.as_ref().into(),
            delay: None,
            group: None,
            deduplication_id: None,
            attributes: BTreeMap::new(),
            trace_header: None,
        }
    }

    /// Keeps it invisible at first, for up to 15 minutes. Not for FIFO queues.
    pub fn delay(mut self, delay: Duration) -> Self {
        self.delay = Some(delay);
        self
    }

    /// Puts it in a group, which a FIFO queue requires.
    pub fn group(mut self, group: &str) -> Self {
        self.group = Some(group.into());
        self
    }

    /// A FIFO queue drops another message with this id for five minutes.
    pub fn deduplication_id(mut self, id: &str) -> Self {
        self.deduplication_id = Some(id.into());
        self
    }

    /// Adds an attribute of the type `String`.
    pub fn attribute(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let value = AttributeValue::Text(value.into());
        self.attributes.insert(name.into(), Attribute { data_type: "String".into(), value });
        self
    }
}

impl<T: AsRef<str>> From<T> for NewMessage {
    fn from(body: T) -> Self {
        Self::new(body)
    }
}

/// A message as a receive returns it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub(crate) id: MessageId,
    pub(crate) receipt: Receipt,
    pub(crate) content: Arc<NewMessage>,
    pub(crate) sent_at: Duration,
    pub(crate) first_received_at: Duration,
    pub(crate) dead_letter_source: Option<Arc<str>>,
}

impl Message {
    /// The id that its send returned, which it keeps in a dead-letter queue.
    pub fn id(&self) -> MessageId {
        self.id
    }

    /// The number that reports give it: 1 for the first message to arrive in its queue.
    pub fn number(&self) -> u64 {
        self.receipt.message.number
    }

    /// The body.
    pub fn body(&self) -> &str {
        &self.content.body
    }

    /// The receipt of this delivery.
    pub fn receipt(&self) -> Receipt {
        self.receipt
    }

    /// How often it has been received, counting this time and receives that no consumer saw.
    pub fn receive_count(&self) -> u32 {
        self.receipt.receive
    }

    /// Its group, if it has one.
    pub fn group(&self) -> Option<&str> {
        self.content.group.as_deref()
    }

    /// Its attributes, by name.
    pub fn attributes(&self) -> &BTreeMap<String, Attribute> {
        &self.content.attributes
    }
}
