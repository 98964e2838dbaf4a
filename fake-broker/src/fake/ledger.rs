//! What the program has done about each message of one queue. It knows no clock and gives no verdict.

use std::collections::BTreeSet;
use std::sync::Arc;

use winddown_harness::Item;
use winddown_harness::fake::WorkEvent;

use crate::model::{Change, MessageId, Receipt};

#[derive(Default)]
pub(super) struct Entry {
    pub body: Arc<str>,
    pub deliveries: u32,
    /// The receive whose reply the program has read, and not yet answered with a delete or a release.
    pub held: Option<u32>,
    /// A delivery that the stopping program sat on until the message was delivered again.
    pub ignored: Option<u32>,
    /// A receive that took the message, and that the program aborted.
    pub unseen: Option<u32>,
    /// The program chose when the message comes back, with no work running on it.
    pub deferred: bool,
    pub acknowledged: bool,
    /// It is no longer in the queue.
    pub gone: bool,
    /// A fault or a kill got in the way of the latest delivery's delete or release.
    pub excused: bool,
    /// That has happened at some time, or the broker kept a copy: handling it again is not the program's fault.
    pub may_repeat: bool,
    pub running: u32,
    pub finished: u32,
    /// How the latest delivery's work ended.
    pub ending: Option<WorkEvent>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// Whether the test has stand-in work, without which a handler is invisible.
    pub sees_work: bool,
    /// Message `n` is at index `n - 1`.
    entries: Vec<Entry>,
    /// The delivered messages on which work may start or end, for finding one by its body.
    active: BTreeSet<u64>,
}

impl Ledger {
    pub(super) fn entries(&self) -> impl Iterator<Item = (u64, &Entry)> {
        (1..).zip(&self.entries)
    }

    fn entry(&mut self, message: MessageId) -> Option<&mut Entry> {
        self.entries.get_mut((message.number as usize).checked_sub(1)?)
    }

    pub(super) fn note(&mut self, change: Change) {
        if let Change::Arrived(_, body) = change {
            return self.entries.push(Entry { body, ..Entry::default() });
        }
        let Some(entry) = self.entry(change.message()) else { return };
        match change {
            Change::Retimed { receipt, timeout, .. } if timeout.is_zero() => entry.let_go(receipt),
            Change::Retimed { sooner, .. } => entry.deferred = entry.running == 0 && (sooner || entry.ending.is_some()),
            Change::Acknowledged { receipt, survives } => {
                entry.let_go(receipt);
                entry.acknowledged = true;
                entry.gone |= !survives;
                entry.may_repeat |= survives;
                if entry.finished > 0 && entry.running == 0 {
                    self.active.remove(&receipt.message.number);
                }
            }
            Change::DeadLettered(_) | Change::Discarded(_) => entry.gone = true,
            Change::Arrived(..) | Change::Hidden(..) | Change::TimedOut(_) => {}
        }
    }

    pub(super) fn delivered(&mut self, receipt: Receipt, stopping: bool) {
        self.active.insert(receipt.message.number);
        let Some(entry) = self.entry(receipt.message) else { return };
        let attended = entry.running > 0 || entry.finished > 0 || entry.ending == Some(WorkEvent::Failed);
        if stopping && !(attended || entry.excused || entry.deferred || entry.acknowledged) {
            entry.ignored = entry.ignored.or(entry.held.filter(|earlier| *earlier != receipt.receive));
        }
        entry.unseen.take_if(|unseen| *unseen == receipt.receive);
        entry.deliveries += 1;
        (entry.held, entry.ending, entry.deferred, entry.excused) = (Some(receipt.receive), None, false, false);
    }

    pub(super) fn released(&mut self, receipt: Receipt) {
        if let Some(entry) = self.entry(receipt.message).filter(|entry| !entry.excused) {
            entry.let_go(receipt);
        }
    }

    pub(super) fn taken_by_aborted_receive(&mut self, receipt: Receipt) {
        if let Some(entry) = self.entry(receipt.message) {
            entry.unseen = Some(receipt.receive);
        }
    }

    pub(super) fn excuse(&mut self, receipt: Receipt) {
        if let Some(entry) = self.entry(receipt.message) {
            (entry.excused, entry.may_repeat) = (true, true);
        }
    }

    pub(super) fn kill(&mut self) {
        for number in std::mem::take(&mut self.active) {
            let entry = &mut self.entries[number as usize - 1];
            entry.may_repeat |= entry.finished > 0;
            (entry.excused, entry.running, entry.ignored) = (true, 0, None);
        }
    }

    /// Gives the message that `item` stands for, unless no such message was delivered.
    pub(super) fn worked(&mut self, item: &Item, event: WorkEvent) -> Option<(u64, &Entry)> {
        let number = match item {
            Item::Number(number) => *number,
            Item::Name(name) => {
                MessageId::parse(name).map(MessageId::number).or_else(|| self.with_body(name, event))?
            }
        };
        let entry = self.entries.get_mut((number as usize).checked_sub(1)?).filter(|entry| entry.deliveries > 0)?;
        if event == WorkEvent::Started {
            entry.running += 1;
            entry.deferred = false;
            self.active.insert(number);
        } else {
            entry.running = entry.running.saturating_sub(1);
            entry.finished += u32::from(event == WorkEvent::Finished);
            entry.ending = Some(event);
            if entry.acknowledged && entry.finished > 0 && entry.running == 0 {
                self.active.remove(&number);
            }
        }
        Some((number, entry))
    }

    /// Of several messages with this body, the one that the event fits best.
    fn with_body(&self, body: &str, event: WorkEvent) -> Option<u64> {
        let matches = |(_, entry): &(u64, &Entry)| *entry.body == *body && entry.deliveries > 0;
        let active = self.active.iter().map(|number| (*number, &self.entries[*number as usize - 1]));
        let best = active.filter(matches).min_by_key(|(_, entry)| match event {
            WorkEvent::Started => {
                (entry.running + entry.finished >= entry.deliveries, entry.held.is_none(), entry.running)
            }
            _ => (entry.running == 0, false, entry.finished),
        });
        best.or_else(|| self.entries().find(matches)).map(|(number, _)| number)
    }
}

impl Entry {
    fn let_go(&mut self, receipt: Receipt) {
        self.held = None;
        self.ignored.take_if(|ignored| *ignored == receipt.receive);
    }
}
