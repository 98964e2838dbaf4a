//! A message queue with SQS's semantics, for tests that run under winddown.
//!
//! The test builds a [`Queue`] and sends to it; the program under test gets a [`Client`]. The queue
//! holds the program to the [`rules`] by itself.
//!
//! | Feature | Adds |
//! |---|---|
//! | `sqs` | The SQS JSON protocol, without a transport: `Client::handle` |
//! | `aws-sdk` | A real `aws_sdk_sqs::Client` on the fake: `Queue::sqs_client` |

#[cfg(feature = "aws-sdk")]
mod aws_sdk;
mod client;
mod fake;
mod model;
mod queue;
pub mod rules;
#[cfg(feature = "sqs")]
pub mod sqs;

pub use client::{Client, Reply};
pub use fake::Fault;
pub use model::{
    Attribute, AttributeValue, Counts, Error, ErrorKind, Message, MessageId, NewMessage, Operation, Receipt, Receive,
    Settings,
};
pub use queue::Queue;

/// What winddown's other packages share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::fake::serve_externally;
    pub use crate::model::{Broker, Change, Choices, Predictable, QueueId, Redrive, Settings};
    #[cfg(feature = "sqs")]
    pub use crate::sqs::serve::answer;
}
