//! What a receipt is still good for.

use std::time::Duration;

use super::limits::{MAX_VISIBILITY, check_visibility, invalid};
use super::queue::QueueState;
use super::store::Visibility;
use super::{Broker, Change, Choices, Error, ErrorKind, QueueId, Receipt};

#[derive(Clone, Copy, PartialEq)]
enum Validity {
    Current,
    TimedOut,
    Replaced,
    MessageGone,
}

// Clients tell a lapsed receipt from other bad parameters by SQS's wording.
const GONE: &str = "Message does not exist or is not available for visibility timeout change";
const EXPIRED: &str = "The receipt handle has expired";

fn lapsed(receipt: Receipt, why: &str) -> Error {
    invalid(format!("Value {receipt} for parameter ReceiptHandle is invalid. Reason: {why}."))
}

/// A batch has another code than a single call for a message that is gone.
pub(super) fn as_batch_entry(receipt: Receipt, error: Error) -> Error {
    if error == lapsed(receipt, GONE) { ErrorKind::ReceiptHandleIsInvalid.because(GONE) } else { error }
}

impl QueueState {
    fn validity(&self, receipt: Receipt) -> Result<Validity, Error> {
        let Receipt { message, receive } = receipt;
        let stored = self.store.get(message.number);
        let issued = message.queue == self.id
            && (1..=self.arrivals).contains(&message.number)
            && (1..=stored.map_or(u32::MAX, |stored| stored.receives)).contains(&receive);
        if !issued {
            let why = format!("{} never issued the receipt handle {receipt}", self.name);
            return Err(ErrorKind::ReceiptHandleIsInvalid.because(why));
        }
        let validity = match stored {
            None => return Ok(Validity::MessageGone),
            Some(stored) if stored.receives != receive => Validity::Replaced,
            Some(stored) if stored.visibility == Visibility::Visible => Validity::TimedOut,
            Some(_) => return Ok(Validity::Current),
        };
        if self.settings.fifo { Err(lapsed(receipt, EXPIRED)) } else { Ok(validity) }
    }
}

impl Broker {
    /// Deletes a received message.
    pub fn delete(
        &mut self,
        now: Duration,
        id: QueueId,
        receipt: Receipt,
        choices: &mut dyn Choices,
    ) -> Result<(), Error> {
        let (queue, changes) = self.open(now, id)?;
        let number = receipt.message.number;
        let survives = match queue.validity(receipt)? {
            Validity::MessageGone => false,
            Validity::Replaced if !choices.honours_replaced_receipt() => true,
            _ => {
                let stored = queue.store.get_mut(number).expect("the message is not gone");
                let survives = !queue.settings.fifo && !stored.duplicate && choices.survives_delete(receipt.message);
                if survives {
                    stored.duplicate = true;
                    queue.store.set_visibility(number, Visibility::Visible);
                } else {
                    queue.store.remove(number);
                }
                survives
            }
        };
        changes.push(Change::Acknowledged { receipt, survives });
        Ok(())
    }

    /// Hides a received message for `timeout` from now. Zero releases it.
    pub fn change_visibility(
        &mut self,
        now: Duration,
        id: QueueId,
        receipt: Receipt,
        timeout: Duration,
        choices: &mut dyn Choices,
    ) -> Result<(), Error> {
        let (queue, changes) = self.open(now, id)?;
        check_visibility(timeout)?;
        match queue.validity(receipt)? {
            Validity::MessageGone => return Err(lapsed(receipt, GONE)),
            Validity::Replaced if !choices.honours_replaced_receipt() => return Err(lapsed(receipt, GONE)),
            _ => {}
        }
        let (number, until) = (receipt.message.number, now + timeout);
        let stored = queue.store.get_mut(number).expect("the message is not gone");
        if until > stored.last_received_at + MAX_VISIBILITY {
            let why = format!("a VisibilityTimeout of {timeout:?} would hide the message for over 12 hours in all");
            return Err(invalid(why));
        }
        stored.revision += 1;
        let visibility = if timeout.is_zero() { Visibility::Visible } else { Visibility::HiddenUntil(until) };
        let sooner =
            matches!(queue.store.set_visibility(number, visibility), Visibility::HiddenUntil(was) if until < was);
        changes.push(Change::Retimed { receipt, timeout, sooner });
        Ok(())
    }
}
