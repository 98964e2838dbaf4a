//! The events of a run.

use std::fmt;
use std::panic::Location;

use super::{ActorId, Key, Kind, Literal, Millis, line_of};

/// A place in the user's source.
pub type Site = &'static Location<'static>;

/// A [`Site`] as plain data. It shows as `file:line`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Place {
    #[cfg_attr(feature = "serde", serde(deserialize_with = "super::wire::literal"))]
    file: Literal,
    line: u32,
}

impl Place {
    pub(crate) fn of(site: Site) -> Place {
        Place { file: site.file(), line: site.line() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&line_of(self.file, self.line))
    }
}

/// The words for an event. Only a run that may be reported has them.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Description {
    /// The task that acted, if it was not the actor itself.
    pub(crate) task: Option<String>,
    pub(crate) text: String,
}

/// What an event or a step is about.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Details {
    pub(crate) actor: ActorId,
    pub(crate) item: Option<u64>,
    pub(crate) place: Option<Place>,
    pub(crate) description: Option<Box<Description>>,
}

impl Details {
    pub(crate) const fn new(actor: ActorId) -> Details {
        Details { actor, item: None, place: None, description: None }
    }

    pub(crate) fn describe(&mut self, text: String) {
        self.description = Some(Box::new(Description { task: None, text }));
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Event {
    pub(crate) key: Key,
    pub(crate) time: Millis,
    pub(crate) details: Details,
}

/// A line that the program logged. Only a run that may be reported has any, so nothing may be anchored on one.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct LogLine {
    /// How many events came before it.
    pub(crate) after: usize,
    pub(crate) time: Millis,
    pub(crate) description: Description,
    pub(crate) place: Option<String>,
}

/// Counts for one kind in one run.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Counts {
    pub(crate) events: u32,
    pub(crate) steps: u32,
    pub(crate) choices: u32,
    pub(crate) decisions: u32,
    /// A goal of this kind is met, with no event.
    pub(crate) satisfied: bool,
    /// One more than the highest item seen.
    items: u64,
}

impl Counts {
    const ZERO: Counts = Counts { events: 0, steps: 0, choices: 0, decisions: 0, satisfied: false, items: 0 };

    /// The first of a kind is progress, and so is a new item. A repeat, such as an empty poll, is not.
    pub(crate) fn is_progress(&mut self, item: Option<u64>) -> bool {
        let items = match item {
            Some(item) => item.saturating_add(2),
            None => 1,
        };
        let is_progress = items > self.items;
        if is_progress {
            self.items = items;
        }
        is_progress
    }

    pub(crate) fn is_reached(&self) -> bool {
        self.events > 0 || self.satisfied
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Trace {
    pub(crate) events: Vec<Event>,
    pub(crate) log: Vec<LogLine>,
    /// By kind.
    pub(crate) counts: Vec<Counts>,
}

impl Trace {
    pub(crate) fn new(kinds: usize) -> Trace {
        Trace { events: Vec::with_capacity(64), log: Vec::new(), counts: [Counts::ZERO].repeat(kinds) }
    }

    pub(crate) fn of(&self, kind: Kind) -> Counts {
        self.counts.get(kind.index()).copied().unwrap_or_default()
    }

    pub(crate) fn counts(&mut self, kind: Kind) -> &mut Counts {
        let index = kind.0 as usize;
        if index >= self.counts.len() {
            self.counts.resize(index + 1, Counts::ZERO);
        }
        &mut self.counts[index]
    }
}
