//! Every request but a receive, as a value that a client builds now and the broker runs later.

use std::time::Duration;

use super::limits::{check_batch_bytes, check_batch_size};
use super::receipts::as_batch_entry;
use super::{Broker, Choices, Error, ErrorKind, MessageId, NewMessage, QueueId, Receipt};

/// A kind of call, in its single or its batch form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Receiving messages.
    Receive,
    /// Sending a message.
    Send,
    /// Deleting a message.
    Delete,
    /// Setting a message's visibility timeout to zero.
    Release,
    /// Setting it to anything else.
    ChangeVisibility,
    /// Anything that is about queues and not about messages.
    Manage,
}

type Run<T> = Box<dyn FnOnce(&mut Broker, Duration, &mut dyn Choices) -> Result<T, Error> + Send>;

/// The entries of a batch, or the answers to them. On the wire a single entry can be malformed.
type Entries<T> = Vec<Result<T, Error>>;

pub(crate) struct Call<T> {
    pub operation: Operation,
    pub queue: Option<QueueId>,
    pub receipts: Vec<Receipt>,
    pub run: Run<T>,
}

impl<T: 'static> Call<T> {
    pub fn new(
        operation: Operation,
        queue: Option<QueueId>,
        receipts: Vec<Receipt>,
        run: impl FnOnce(&mut Broker, Duration, &mut dyn Choices) -> Result<T, Error> + Send + 'static,
    ) -> Self {
        Self { operation, queue, receipts, run: Box::new(run) }
    }

    #[cfg(feature = "sqs")]
    pub fn map<U: 'static>(self, convert: impl FnOnce(T, &Broker) -> U + Send + 'static) -> Call<U> {
        let Self { operation, queue, receipts, run } = self;
        Call::new(operation, queue, receipts, move |broker, now, choices| {
            Ok(convert(run(broker, now, choices)?, broker))
        })
    }
}

impl Call<MessageId> {
    pub fn send(queue: QueueId, message: NewMessage) -> Self {
        Self::new(Operation::Send, Some(queue), Vec::new(), move |broker, now, _| broker.send(now, queue, message))
    }
}

impl Call<Entries<MessageId>> {
    pub fn send_batch(queue: QueueId, entries: Entries<NewMessage>) -> Self {
        Self::new(Operation::Send, Some(queue), Vec::new(), move |broker, now, choices| {
            check_batch_bytes(entries.iter().flatten())?;
            entries.iter().flatten().try_for_each(|message| message.check_fifo_ids(broker.settings(queue)))?;
            each(entries, choices, |_| None, |message, _| broker.send(now, queue, message))
        })
    }
}

impl Call<()> {
    pub fn delete(queue: QueueId, receipt: Receipt) -> Self {
        Self::new(Operation::Delete, Some(queue), vec![receipt], move |broker, now, choices| {
            broker.delete(now, queue, receipt, choices)
        })
    }

    pub fn change_visibility(queue: QueueId, receipt: Receipt, timeout: Duration) -> Self {
        let operation = if timeout.is_zero() { Operation::Release } else { Operation::ChangeVisibility };
        Self::new(operation, Some(queue), vec![receipt], move |broker, now, choices| {
            broker.change_visibility(now, queue, receipt, timeout, choices)
        })
    }
}

impl Call<Entries<()>> {
    pub fn delete_batch(queue: QueueId, entries: Entries<Receipt>) -> Self {
        let receipts = entries.iter().flatten().copied().collect();
        Self::new(Operation::Delete, Some(queue), receipts, move |broker, now, choices| {
            let delete = |receipt, choices: &mut dyn Choices| broker.delete(now, queue, receipt, choices);
            each(entries, choices, |receipt| Some(*receipt), delete)
        })
    }

    pub fn change_visibility_batch(queue: QueueId, entries: Entries<(Receipt, Duration)>) -> Self {
        let receipts = entries.iter().flatten().map(|entry| entry.0).collect();
        let releases = entries.iter().flatten().all(|entry| entry.1.is_zero());
        let operation = if releases { Operation::Release } else { Operation::ChangeVisibility };
        Self::new(operation, Some(queue), receipts, move |broker, now, choices| {
            let change = |(receipt, timeout), choices: &mut dyn Choices| {
                let changed = broker.change_visibility(now, queue, receipt, timeout, choices);
                changed.map_err(|error| as_batch_entry(receipt, error))
            };
            each(entries, choices, |entry| Some(entry.0), change)
        })
    }
}

/// A batch is refused as a whole, or answered entry by entry.
fn each<E, T>(
    entries: Entries<E>,
    choices: &mut dyn Choices,
    receipt: impl Fn(&E) -> Option<Receipt>,
    mut apply: impl FnMut(E, &mut dyn Choices) -> Result<T, Error>,
) -> Result<Entries<T>, Error> {
    check_batch_size(entries.len())?;
    let attempt = |entry: Result<E, Error>| {
        let entry = entry?;
        if choices.fails_entry(receipt(&entry)) {
            return Err(ErrorKind::InternalError.because("the broker failed on this entry"));
        }
        apply(entry, choices)
    };
    Ok(entries.into_iter().map(attempt).collect())
}
