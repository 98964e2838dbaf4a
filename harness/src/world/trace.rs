//! What has happened so far in a run.

use std::panic::Location;

use super::names::{ActorId, Key, Kind};
use crate::time::Millis;

/// A place in the user's source.
pub type Site = &'static Location<'static>;

/// The words for an event. Only a run that may be reported has them.
#[derive(Debug)]
pub(crate) struct Told {
    /// The task that acted, if it was not the actor itself.
    pub(crate) task: Option<String>,
    pub(crate) text: String,
}

/// What an event or a step is about.
#[derive(Debug)]
pub(crate) struct Subject {
    pub(crate) actor: ActorId,
    pub(crate) item: Option<u64>,
    pub(crate) site: Option<Site>,
    pub(crate) told: Option<Box<Told>>,
}

impl Subject {
    pub(crate) fn new(actor: ActorId) -> Subject {
        Subject { actor, item: None, site: None, told: None }
    }
}

pub(crate) struct Event {
    pub(crate) key: Key,
    pub(crate) time: Millis,
    pub(crate) subject: Subject,
}

/// A line that the program logged. Only a run that may be reported has any, so nothing may be anchored on one.
pub(crate) struct LogLine {
    /// How many events came before it.
    pub(crate) after: usize,
    pub(crate) time: Millis,
    pub(crate) told: Told,
    pub(crate) site: Option<String>,
}

/// Counts for one kind in one run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) events: u32,
    pub(crate) steps: u32,
    pub(crate) choices: u32,
    pub(crate) decisions: u32,
    pub(crate) satisfied: bool,
    /// One more than the highest item seen.
    items: u64,
}

impl Counts {
    /// The first of a kind is news, and so is a new item. A repeat, such as an empty poll, is not.
    pub(crate) fn is_news(&mut self, item: Option<u64>) -> bool {
        let items = match item {
            Some(item) => item.saturating_add(2),
            None => 1,
        };
        let is_news = items > self.items;
        if is_news {
            self.items = items;
        }
        is_news
    }
}

#[derive(Default)]
pub(crate) struct Trace {
    pub(crate) events: Vec<Event>,
    pub(crate) log: Vec<LogLine>,
    /// By kind.
    pub(crate) counts: Vec<Counts>,
}

impl Trace {
    pub(crate) fn counts(&mut self, kind: Kind) -> &mut Counts {
        let index = kind.0 as usize;
        if index >= self.counts.len() {
            self.counts.resize(index + 8, Counts::default());
        }
        &mut self.counts[index]
    }

    /// Gives the event's key, and whether it is news.
    pub(crate) fn push(&mut self, kind: Kind, time: Millis, subject: Subject) -> (Key, bool) {
        let counts = self.counts(kind);
        counts.events += 1;
        let (key, is_news) = (Key { kind, nth: counts.events }, counts.is_news(subject.item));
        self.events.push(Event { key, time, subject });
        (key, is_news)
    }

    pub(crate) fn clear(&mut self) {
        self.events.clear();
        self.log.clear();
        self.counts.fill(Counts::default());
    }
}
