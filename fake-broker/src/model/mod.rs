//! SQS's semantics as a plain state machine: no clock, no I/O and no harness.
//!
//! Every operation is told the time. What it did to each message is reported by
//! [`Broker::take_changes`], and where SQS may answer in more than one way it asks its [`Choices`].

mod broker;
mod call;
mod change;
mod error;
mod fifo;
pub(crate) mod limits;
mod message;
mod queue;
mod receipts;
mod settings;
mod store;

pub use broker::Broker;
pub(crate) use call::Call;
pub use call::Operation;
pub use change::{Change, Choices, Predictable};
pub use error::{Error, ErrorKind};
pub use message::{Attribute, AttributeValue, Message, MessageId, NewMessage, QueueId, Receipt};
pub use settings::{Receive, Redrive, Settings};
pub use store::Counts;
