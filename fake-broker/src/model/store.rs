//! One queue's messages, indexed so that no operation scans them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::{MessageId, NewMessage};

/// How many messages a queue holds, by state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Waiting for a receive.
    pub visible: usize,
    /// Received, and neither deleted nor visible again.
    pub hidden: usize,
    /// Sent with a delay that has not passed.
    pub delayed: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Visibility {
    Visible,
    DelayedUntil(Duration),
    HiddenUntil(Duration),
}

#[derive(Debug)]
pub(super) struct Stored {
    pub id: MessageId,
    pub content: Arc<NewMessage>,
    pub sent_at: Duration,
    pub dead_letter_source: Option<Arc<str>>,
    pub receives: u32,
    pub first_received_at: Option<Duration>,
    pub last_received_at: Duration,
    /// Rises whenever the visibility changes, so a retried receive can tell that it has.
    pub revision: u32,
    /// Whether the message has been deleted once already, and lives on as a duplicate.
    pub duplicate: bool,
    pub visibility: Visibility,
}

#[derive(Debug, Default)]
pub(super) struct Store {
    fifo: bool,
    messages: BTreeMap<u64, Stored>,
    /// What a receive may start with: every visible message, or the head of each FIFO group, if that is visible.
    ready: BTreeSet<u64>,
    timers: BTreeSet<(Duration, u64)>,
    groups: BTreeMap<Arc<str>, BTreeSet<u64>>,
    counts: Counts,
}

impl Store {
    pub fn new(fifo: bool) -> Self {
        Self { fifo, ..Self::default() }
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    pub fn get(&self, number: u64) -> Option<&Stored> {
        self.messages.get(&number)
    }

    pub fn get_mut(&mut self, number: u64) -> Option<&mut Stored> {
        self.messages.get_mut(&number)
    }

    pub fn all(&self) -> impl Iterator<Item = &Stored> {
        self.messages.values()
    }

    pub fn oldest(&self) -> Option<(u64, &Stored)> {
        self.messages.first_key_value().map(|(number, stored)| (*number, stored))
    }

    pub fn first_ready(&self) -> Option<u64> {
        self.ready.first().copied()
    }

    /// The visible message that follows `number` in its FIFO group.
    pub fn next_in_group(&self, number: u64) -> Option<u64> {
        if !self.fifo {
            return None;
        }
        let group = &self.groups[self.messages[&number].content.group.as_ref()?];
        let next = *group.range(number + 1..).next()?;
        (self.messages[&next].visibility == Visibility::Visible).then_some(next)
    }

    pub fn next_timer(&self) -> Option<(Duration, u64)> {
        self.timers.first().copied()
    }

    pub fn insert(&mut self, number: u64, stored: Stored) {
        let (visibility, group) = (stored.visibility, self.group_of(&stored));
        self.messages.insert(number, stored);
        *self.count_of(visibility) += 1;
        match visibility {
            Visibility::Visible => group.is_none() && self.ready.insert(number),
            Visibility::DelayedUntil(at) | Visibility::HiddenUntil(at) => self.timers.insert((at, number)),
        };
        if let Some(group) = group {
            self.change_group(group, |members| members.insert(number));
        }
    }

    pub fn remove(&mut self, number: u64) -> Option<Stored> {
        let stored = self.messages.remove(&number)?;
        *self.count_of(stored.visibility) -= 1;
        match stored.visibility {
            Visibility::Visible => self.ready.remove(&number),
            Visibility::DelayedUntil(at) | Visibility::HiddenUntil(at) => self.timers.remove(&(at, number)),
        };
        if let Some(group) = self.group_of(&stored) {
            self.change_group(group, |members| members.remove(&number));
        }
        Some(stored)
    }

    /// Returns the visibility that it replaces.
    pub fn set_visibility(&mut self, number: u64, visibility: Visibility) -> Visibility {
        let stored = self.remove(number).expect("the caller found the message");
        let before = stored.visibility;
        self.insert(number, Stored { visibility, ..stored });
        before
    }

    fn group_of(&self, stored: &Stored) -> Option<Arc<str>> {
        if self.fifo { stored.content.group.clone() } else { None }
    }

    /// Only the head of a group is ever ready, so a change may replace it.
    fn change_group(&mut self, name: Arc<str>, change: impl FnOnce(&mut BTreeSet<u64>) -> bool) {
        let mut members = self.groups.remove(&name).unwrap_or_default();
        if let Some(head) = members.first() {
            self.ready.remove(head);
        }
        change(&mut members);
        let Some(&head) = members.first() else { return };
        if self.messages[&head].visibility == Visibility::Visible {
            self.ready.insert(head);
        }
        self.groups.insert(name, members);
    }

    fn count_of(&mut self, visibility: Visibility) -> &mut usize {
        match visibility {
            Visibility::Visible => &mut self.counts.visible,
            Visibility::DelayedUntil(_) => &mut self.counts.delayed,
            Visibility::HiddenUntil(_) => &mut self.counts.hidden,
        }
    }
}
