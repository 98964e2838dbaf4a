use std::borrow::Cow;
use std::fmt;

/// A refusal by the broker, or a failure on the way to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: Cow<'static, str>,
}

/// What went wrong, named as SQS names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Two entries of a batch share an id.
    BatchEntryIdsNotDistinct,
    /// The messages of a batch add up to more than 1 MiB.
    BatchRequestTooLong,
    /// No reply came. The call may have taken effect.
    ConnectionLost,
    /// A batch has no entries.
    EmptyBatchRequest,
    /// The broker failed, and the call took no effect.
    InternalError,
    /// There is no such queue attribute.
    InvalidAttributeName,
    /// A queue attribute is out of range.
    InvalidAttributeValue,
    /// A batch entry's id is malformed.
    InvalidBatchEntryId,
    /// A body holds a character that XML forbids.
    InvalidMessageContents,
    /// An argument is out of range, or a receipt has lapsed.
    InvalidParameterValue,
    /// A required argument is absent.
    MissingParameter,
    /// Too many messages are in flight.
    OverLimit,
    /// The queue was purged less than 60 seconds ago.
    PurgeQueueInProgress,
    /// A queue of this name was deleted less than 60 seconds ago.
    QueueDeletedRecently,
    /// There is no such queue.
    QueueDoesNotExist,
    /// A queue of this name exists, with other settings.
    QueueNameExists,
    /// The broker never issued this receipt for this queue.
    ReceiptHandleIsInvalid,
    /// The broker asks the client to slow down, and the call took no effect.
    RequestThrottled,
    /// A batch has more than ten entries.
    TooManyEntriesInBatchRequest,
    /// The fake does not model this operation.
    UnsupportedOperation,
}

impl ErrorKind {
    pub(crate) fn because(self, message: impl Into<Cow<'static, str>>) -> Error {
        Error { kind: self, message: message.into() }
    }
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, in words.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}
