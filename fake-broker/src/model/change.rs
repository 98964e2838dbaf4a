use std::sync::Arc;
use std::time::Duration;

use super::{MessageId, Receipt};

/// Something that happened to a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// It entered its queue, with this body.
    Arrived(MessageId, Arc<str>),
    /// A receive took it, and hid it for this long.
    Hidden(Receipt, Duration),
    /// Its visibility timeout was set anew.
    Retimed {
        /// The receipt that the caller showed.
        receipt: Receipt,
        /// The new timeout. Zero releases the message.
        timeout: Duration,
        /// Whether it now comes back earlier than it would have.
        sooner: bool,
    },
    /// Its visibility timeout ran out.
    TimedOut(MessageId),
    /// A delete with this receipt was answered with success.
    Acknowledged {
        /// The receipt that the caller showed.
        receipt: Receipt,
        /// Whether the message is still in the queue all the same.
        survives: bool,
    },
    /// It was received too often, and left for the dead-letter queue.
    DeadLettered(MessageId),
    /// It outlived the retention period, or its queue was purged or deleted.
    Discarded(MessageId),
}

impl Change {
    /// The message that it happened to.
    pub fn message(&self) -> MessageId {
        match self {
            Self::Arrived(message, _)
            | Self::TimedOut(message)
            | Self::DeadLettered(message)
            | Self::Discarded(message) => *message,
            Self::Hidden(receipt, _) | Self::Retimed { receipt, .. } | Self::Acknowledged { receipt, .. } => {
                receipt.message
            }
        }
    }
}

/// Decides what SQS leaves open.
pub trait Choices {
    /// Whether a receipt still works after a later receive has replaced it.
    fn honours_replaced_receipt(&mut self) -> bool {
        true
    }

    /// Whether a deleted message of a standard queue is delivered once more.
    fn survives_delete(&mut self, _message: MessageId) -> bool {
        false
    }

    /// Whether this entry of a batch fails. `receipt` is absent for a send.
    fn fails_entry(&mut self, _receipt: Option<Receipt>) -> bool {
        false
    }
}

/// The [`Choices`] under which nothing surprising happens.
#[derive(Clone, Copy, Debug)]
pub struct Predictable;

impl Choices for Predictable {}
