//! What the program has done about each message of one queue. It reads no clock and gives no verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use winddown_harness::Item;
use winddown_harness::fake::WorkEvent;

use crate::model::{Change, Message, MessageId, Operation, Receipt};

#[derive(Default)]
pub(super) struct Entry {
    pub body: Arc<str>,
    pub was_delivered: bool,
    /// No work has started since the latest delivery, and some still may.
    pub awaits_work: bool,
    /// The receive whose reply the program has read, and not yet answered with a delete or a release.
    pub held: Option<u32>,
    /// A delivery that the stopping program sat on until the message was delivered again.
    pub ignored: Option<u32>,
    /// A receive that took the message, and that the program aborted.
    pub unseen: Option<u32>,
    /// The program chose when the message comes back, with no work running on it.
    pub deferred: bool,
    /// The program has set its timeout anew while work ran on it.
    pub renewed: bool,
    hidden_until: Duration,
    /// When its timeout ran out under the latest delivery's work, if no fault explains that.
    pub lapsed: Option<Duration>,
    pub acknowledged: bool,
    /// The program sent its body on after it was delivered, and so handed its work over.
    pub forwarded: bool,
    /// It is no longer in the queue.
    pub gone: bool,
    pub excuse: Option<Excuse>,
    /// It has been excused at some time, or the broker kept a copy: handling it again is not the program's fault.
    pub may_repeat: bool,
    pub running: u32,
    pub finished: u32,
    /// How the latest delivery's work ended.
    pub ending: Option<WorkEvent>,
}

/// What got in the way of the latest delivery's delete or release.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Excuse {
    /// A kill, or a fault in another call about the message.
    Disrupted,
    /// A fault that struck the delete or the release itself.
    Refused,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// Whether the test has stand-in work, without which a handler is invisible.
    pub sees_work: bool,
    /// Message `n` is at index `n - 1`.
    entries: Vec<Entry>,
    active: Active,
    /// The numbers of the messages that keep an id from another queue.
    dead_letters: BTreeMap<MessageId, u64>,
}

/// The delivered messages on which work may yet start or end, by body.
#[derive(Default)]
struct Active(BTreeMap<Arc<str>, BTreeSet<u64>>);

impl Active {
    fn update(&mut self, number: u64, entry: &Entry) {
        let numbers = self.0.entry(entry.body.clone()).or_default();
        if entry.gone && entry.finished > 0 && entry.running == 0 {
            numbers.remove(&number);
        } else {
            numbers.insert(number);
        }
    }

    fn with_body(&self, body: &str) -> impl Iterator<Item = u64> {
        self.0.get(body).into_iter().flatten().copied()
    }
}

impl Ledger {
    pub(super) fn entries(&self) -> impl Iterator<Item = (u64, &Entry)> {
        (1..).zip(&self.entries)
    }

    fn entry(&mut self, message: MessageId) -> Option<&mut Entry> {
        self.entries.get_mut((message.number as usize).checked_sub(1)?)
    }

    pub(super) fn note(&mut self, change: Change, now: Duration) {
        if let Change::Arrived(_, body) = change {
            return self.entries.push(Entry { body, ..Entry::default() });
        }
        let number = change.message().number;
        let Some(entry) = self.entries.get_mut(number as usize - 1) else { return };
        match change {
            Change::Retimed { receipt, timeout, .. } if timeout.is_zero() => entry.release(receipt),
            Change::Hidden(_, timeout) => entry.hidden_until = now + timeout,
            Change::Retimed { sooner, timeout, .. } => {
                entry.hidden_until = now + timeout;
                entry.deferred = entry.running == 0 && (sooner || entry.ending.is_some());
                entry.renewed |= entry.running > 0;
            }
            Change::TimedOut(_) => {
                entry.lapsed = (entry.running > 0 && !entry.may_repeat).then_some(entry.hidden_until)
            }
            Change::Acknowledged { receipt, survives } => {
                entry.let_go(receipt);
                entry.acknowledged = true;
                entry.gone |= !survives;
                entry.may_repeat |= survives;
                self.active.update(number, entry);
            }
            Change::DeadLettered(_) | Change::Discarded(_) => entry.gone = true,
            Change::Arrived(..) => {}
        }
    }

    pub(super) fn delivered(&mut self, message: &Message, stopping: bool) {
        let receipt = message.receipt;
        if message.id != receipt.message {
            self.dead_letters.insert(message.id, message.number());
        }
        let entry = &mut self.entries[receipt.message.number as usize - 1];
        self.active.update(receipt.message.number, entry);
        let attended = entry.running > 0 || entry.finished > 0 || entry.ending == Some(WorkEvent::Failed);
        if stopping && !(attended || entry.excuse.is_some() || entry.deferred || entry.acknowledged) {
            entry.ignored = entry.ignored.or(entry.held.filter(|earlier| *earlier != receipt.receive));
        }
        entry.unseen.take_if(|unseen| *unseen == receipt.receive);
        (entry.was_delivered, entry.awaits_work, entry.lapsed) = (true, true, None);
        (entry.held, entry.ending, entry.deferred, entry.excuse) = (Some(receipt.receive), None, false, None);
    }

    pub(super) fn released(&mut self, receipt: Receipt) {
        if let Some(entry) = self.entry(receipt.message).filter(|entry| entry.excuse.is_none()) {
            entry.release(receipt);
        }
    }

    pub(super) fn taken_by_aborted_receive(&mut self, receipt: Receipt) {
        if let Some(entry) = self.entry(receipt.message) {
            entry.unseen = Some(receipt.receive);
        }
    }

    pub(super) fn excuse(&mut self, receipt: Receipt, operation: Operation) {
        if let Some(entry) = self.entry(receipt.message) {
            let refused = matches!(operation, Operation::Delete | Operation::Release);
            entry.excuse = if refused { Some(Excuse::Refused) } else { entry.excuse.or(Some(Excuse::Disrupted)) };
            entry.may_repeat = true;
        }
    }

    /// The call took effect and its reply was lost. Its retry may undo what a later receive has done.
    pub(super) fn may_be_retried(&mut self, receipt: Receipt) {
        if let Some(entry) = self.entry(receipt.message) {
            entry.may_repeat = true;
        }
    }

    /// Credits a send by the program to one idle, unfinished message with that body. Says whether there was one.
    pub(super) fn forward(&mut self, body: &str) -> bool {
        let is_idle = |number: &u64| {
            let entry = &self.entries[*number as usize - 1];
            entry.running + entry.finished == 0 && !entry.forwarded && (entry.held.is_some() || entry.acknowledged)
        };
        let found = self.sees_work.then(|| self.active.with_body(body).find(is_idle)).flatten();
        found.inspect(|number| self.entries[*number as usize - 1].forwarded = true).is_some()
    }

    pub(super) fn kill(&mut self) {
        for &number in self.active.0.values().flatten() {
            let entry = &mut self.entries[number as usize - 1];
            entry.may_repeat |= entry.finished > 0;
            entry.excuse = Some(Excuse::Disrupted);
            (entry.awaits_work, entry.running, entry.ignored) = (false, 0, None);
        }
    }

    /// Gives the message that `item` stands for.
    pub(super) fn worked(&mut self, item: &Item, event: WorkEvent) -> Result<(u64, &Entry), BadKey> {
        let number = match item {
            Item::Number(number) => *number,
            Item::Name(name) => match MessageId::parse(name) {
                Some(id) => self.dead_letters.get(&id).copied().unwrap_or(id.number),
                None => self.with_body(name, event)?,
            },
        };
        let entry = self.entries.get_mut((number as usize).wrapping_sub(1));
        let entry = entry.filter(|entry| entry.was_delivered).ok_or(BadKey::Unknown)?;
        if event == WorkEvent::Started {
            entry.running += 1;
            (entry.deferred, entry.awaits_work) = (false, false);
        } else {
            entry.running = entry.running.saturating_sub(1);
            entry.finished += u32::from(event == WorkEvent::Finished);
            entry.ending = Some(event);
        }
        self.active.update(number, entry);
        Ok((number, entry))
    }

    /// The one message with this body that the event can be about. A guess between two could raise a false alarm.
    fn with_body(&self, body: &str, event: WorkEvent) -> Result<u64, BadKey> {
        let fitting = |fits: fn(&Entry) -> bool| {
            let mut numbers = self.active.with_body(body).filter(|number| fits(&self.entries[*number as usize - 1]));
            let first = numbers.next()?;
            Some(numbers.next().map_or(Ok(first), |second| Err(BadKey::Ambiguous(first, second))))
        };
        let found = match event {
            WorkEvent::Started => fitting(|entry| entry.awaits_work).or_else(|| fitting(|entry| entry.held.is_some())),
            _ => fitting(|entry| entry.running > 0),
        };
        found.unwrap_or_else(|| {
            let delivered = self.entries().filter(|(_, entry)| *entry.body == *body && entry.was_delivered);
            delivered.last().map(|(number, _)| number).ok_or(BadKey::Unknown)
        })
    }
}

/// Why a key of stand-in work names no message.
pub(super) enum BadKey {
    Unknown,
    Ambiguous(u64, u64),
}

impl Entry {
    fn release(&mut self, receipt: Receipt) {
        self.awaits_work = false;
        self.let_go(receipt);
    }

    fn let_go(&mut self, receipt: Receipt) {
        self.held = None;
        self.ignored.take_if(|ignored| *ignored == receipt.receive);
    }
}
