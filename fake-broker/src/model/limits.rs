//! What SQS refuses before it looks at a queue's contents.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::ErrorKind::{self, InvalidAttributeValue, InvalidParameterValue, MissingParameter};
use super::{Attribute, AttributeValue, Error, NewMessage, Receive, Settings};

pub(super) const MAX_MESSAGE_SIZE: usize = 1 << 20;
pub(super) const MAX_VISIBILITY: Duration = Duration::from_secs(12 * 3600);
pub(super) const MAX_IN_FLIGHT: usize = 120_000;
pub(crate) const MAX_WAIT: Duration = Duration::from_secs(20);
const MAX_DELAY: Duration = Duration::from_secs(900);
const MAX_BATCH: usize = 10;

pub(crate) fn within<T: PartialOrd + Debug>(
    kind: ErrorKind,
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), Error> {
    if range.contains(&value) {
        return Ok(());
    }
    let (least, most) = range.into_inner();
    Err(kind.because(format!("{name} is {value:?}, but must be from {least:?} to {most:?}")))
}

fn at_most(name: &str, value: Option<Duration>, most: Duration) -> Result<(), Error> {
    value.map_or(Ok(()), |value| within(InvalidParameterValue, name, value, Duration::ZERO..=most))
}

/// SQS's error for most bad arguments.
pub(crate) fn invalid(message: impl Into<std::borrow::Cow<'static, str>>) -> Error {
    InvalidParameterValue.because(message)
}

/// Whether `text` is 1 to 80 letters, digits, hyphens and underscores.
pub(crate) fn is_identifier(text: &str) -> bool {
    (1..=80).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_')
}

pub(super) fn check_name(name: &str, fifo: bool) -> Result<(), Error> {
    let stem = name.strip_suffix(".fifo");
    if name.len() > 80 || !is_identifier(stem.unwrap_or(name)) {
        return Err(invalid(format!(
            "the queue name {name:?} must be 1 to 80 letters, digits, hyphens and underscores"
        )));
    }
    if stem.is_some() != fifo {
        return Err(invalid(format!("the queue name {name:?} must end in .fifo if, and only if, FifoQueue is true")));
    }
    Ok(())
}

pub(super) fn check_visibility(timeout: Duration) -> Result<(), Error> {
    at_most("VisibilityTimeout", Some(timeout), MAX_VISIBILITY)
}

pub(crate) fn check_batch_size(entries: usize) -> Result<(), Error> {
    match entries {
        0 => Err(ErrorKind::EmptyBatchRequest.because("a batch needs at least one entry")),
        1..=MAX_BATCH => Ok(()),
        _ => Err(ErrorKind::TooManyEntriesInBatchRequest
            .because(format!("a batch holds {MAX_BATCH} entries, not {entries}"))),
    }
}

pub(crate) fn check_batch_bytes<'a>(messages: impl Iterator<Item = &'a NewMessage>) -> Result<(), Error> {
    let bytes = messages.map(NewMessage::size).sum();
    within(ErrorKind::BatchRequestTooLong, "the batch's size in bytes", bytes, 0..=MAX_MESSAGE_SIZE)
}

impl Settings {
    pub(super) fn check(&self) -> Result<(), Error> {
        let (kind, zero) = (InvalidAttributeValue, Duration::ZERO);
        let retention = Duration::from_secs(60)..=Duration::from_secs(14 * 24 * 3600);
        within(kind, "VisibilityTimeout", self.visibility_timeout, zero..=MAX_VISIBILITY)?;
        within(kind, "ReceiveMessageWaitTimeSeconds", self.receive_wait, zero..=MAX_WAIT)?;
        within(kind, "DelaySeconds", self.delay, zero..=MAX_DELAY)?;
        within(kind, "MessageRetentionPeriod", self.retention, retention)?;
        within(kind, "MaximumMessageSize", self.max_message_size, 1024..=MAX_MESSAGE_SIZE)?;
        if !self.fifo && (self.content_based_deduplication || self.deduplicate_per_group) {
            return Err(ErrorKind::InvalidAttributeName.because("only a FIFO queue deduplicates"));
        }
        self.redrive.map_or(Ok(()), |to| within(InvalidParameterValue, "maxReceiveCount", to.max_receives, 1..=1000))
    }
}

impl Receive {
    pub(super) fn check(&self) -> Result<(), Error> {
        within(InvalidParameterValue, "MaxNumberOfMessages", self.max_messages, 1..=MAX_BATCH)?;
        at_most("WaitTimeSeconds", self.wait, MAX_WAIT)?;
        at_most("VisibilityTimeout", self.visibility_timeout, MAX_VISIBILITY)
    }
}

impl NewMessage {
    fn size(&self) -> usize {
        let mut size = self.body.len();
        for (name, attribute) in &self.attributes {
            size += name.len() + attribute.data_type.len() + attribute.value.bytes().len();
        }
        size
    }

    /// Refuses a message that a queue with these settings would not take.
    pub(super) fn check(&self, queue: &Settings) -> Result<(), Error> {
        if self.body.is_empty() {
            return Err(MissingParameter.because("MessageBody must not be empty"));
        }
        within(InvalidParameterValue, "the message's size in bytes", self.size(), 1..=queue.max_message_size)?;
        if let Some(c) = forbidden_character(&self.body) {
            return Err(ErrorKind::InvalidMessageContents.because(format!("a body must not contain {c:?}")));
        }
        at_most("DelaySeconds", self.delay, MAX_DELAY)?;
        within(InvalidParameterValue, "the number of attributes", self.attributes.len(), 0..=10)?;
        for (name, attribute) in &self.attributes {
            check_attribute(name, attribute)?;
        }
        check_token("MessageGroupId", self.group.as_deref())?;
        check_token("MessageDeduplicationId", self.deduplication_id.as_deref())?;
        self.check_fifo_ids(queue)?;
        if !queue.fifo && self.deduplication_id.is_some() {
            return Err(invalid("MessageDeduplicationId is for FIFO queues only"));
        }
        if queue.fifo && self.delay.is_some_and(|delay| !delay.is_zero()) {
            return Err(invalid("a FIFO queue takes no DelaySeconds per message"));
        }
        Ok(())
    }

    /// One message that lacks these fails a whole batch.
    pub(super) fn check_fifo_ids(&self, queue: &Settings) -> Result<(), Error> {
        if queue.fifo && self.group.is_none() {
            return Err(MissingParameter.because("a FIFO queue needs a MessageGroupId"));
        }
        if queue.fifo && self.deduplication_id.is_none() && !queue.content_based_deduplication {
            return Err(invalid("the queue needs ContentBasedDeduplication, or the message a MessageDeduplicationId"));
        }
        Ok(())
    }
}

/// The first character that XML forbids.
pub(crate) fn forbidden_character(text: &str) -> Option<char> {
    text.chars().find(|c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'))
}

fn check_token(name: &str, token: Option<&str>) -> Result<(), Error> {
    match token {
        Some(token) if !(1..=128).contains(&token.len()) || !token.bytes().all(|b| b.is_ascii_graphic()) => {
            Err(invalid(format!("{name} must be 1 to 128 letters, digits and punctuation marks")))
        }
        _ => Ok(()),
    }
}

fn check_attribute(name: &str, attribute: &Attribute) -> Result<(), Error> {
    let lower = name.to_ascii_lowercase();
    let well_formed = name.chars().count() <= 256
        && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        && !name.split('.').any(str::is_empty);
    if !well_formed || lower.starts_with("aws.") || lower.starts_with("amazon.") {
        return Err(invalid(format!("the attribute name {name:?} is malformed or reserved")));
    }
    within(InvalidParameterValue, "the length of an attribute's type", attribute.data_type.chars().count(), 0..=256)?;
    let fits = match (attribute.data_type.split('.').next(), &attribute.value) {
        (Some("String"), AttributeValue::Text(text)) => !text.is_empty(),
        (Some("Number"), AttributeValue::Text(text)) => text.parse().is_ok_and(f64::is_finite),
        (Some("Binary"), AttributeValue::Binary(bytes)) => !bytes.is_empty(),
        _ => false,
    };
    if !fits {
        return Err(invalid(format!("the attribute {name:?} needs a value of its type, {:?}", attribute.data_type)));
    }
    Ok(())
}
