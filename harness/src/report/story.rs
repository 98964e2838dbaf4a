//! The timeline of one run.

use std::time::Duration;

use crate::model::{Event, Kind, LogLine, Recording};

/// One line of a story.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Entry {
    /// When it happened, from the start of the run.
    #[cfg_attr(feature = "serde", serde(rename = "time_ms", with = "crate::model::millis_serde"))]
    pub time: Duration,
    /// What sort of line it is.
    pub kind: EntryKind,
    /// The task or fake that acted.
    pub who: String,
    /// What it did.
    pub what: String,
    /// The event's name, as scripts and expectations know it.
    pub event: String,
    /// Which occurrence of that event this is, from 1.
    pub nth: u32,
    /// The number of the message or other item concerned.
    pub item: Option<u64>,
    /// The user's source line, as `file:line`.
    pub site: Option<String>,
    /// The phase of the stop that it belongs to, if the test states phases.
    pub phase: Option<String>,
}

impl Entry {
    /// Whether it concerns the whole program, and so crosses every column or lane.
    pub(super) fn is_divider(&self) -> bool {
        matches!(self.kind, EntryKind::Stop | EntryKind::Kill)
    }
}

/// What sort of line an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum EntryKind {
    /// A task or a fake did something.
    Event,
    /// The stop request landed.
    Stop,
    /// The program was killed.
    Kill,
    /// The test body returned.
    Exit,
    /// The program logged this.
    Log,
}

/// In a run without text the events have no words, and their names must do.
pub(crate) fn story(run: &Recording) -> Vec<Entry> {
    let entry = |event: &Event| {
        let (details, name) = (&event.details, run.names.of(event.key.kind));
        let actor = run.names.of_actor(details.actor);
        let description = details.description.as_deref();
        let (kind, what) = match event.key.kind {
            Kind::START | Kind::LISTEN | Kind::SETTLED => return None,
            Kind::STOP => (EntryKind::Stop, "shutdown requested".into()),
            Kind::KILL => (EntryKind::Kill, "program killed".into()),
            Kind::RETURN => {
                (EntryKind::Exit, description.map_or("returns".into(), |description| description.text.clone()))
            }
            _ => match description {
                Some(description) => (EntryKind::Event, description.text.clone()),
                None if run.with_text => return None,
                None => (EntryKind::Event, details.item.map_or(name.to_string(), |item| format!("{name} #{item}"))),
            },
        };
        Some(Entry {
            time: Duration::from_millis(event.time),
            kind,
            who: description.and_then(|description| description.task.clone()).unwrap_or_else(|| actor.to_owned()),
            what,
            event: name.to_string(),
            nth: event.key.nth,
            item: details.item,
            site: details.place.map(|place| place.to_string()),
            phase: run.annotations.phases.get(&details.actor).cloned(),
        })
    };
    let (mut entries, mut log) = (Vec::new(), run.trace.log.iter().zip(1..).peekable());
    for (event, so_far) in run.trace.events.iter().zip(1..) {
        entries.extend(entry(event));
        entries.extend(std::iter::from_fn(|| log.next_if(|(line, _)| line.after == so_far)).map(logged));
    }
    entries
}

fn logged((line, nth): (&LogLine, u32)) -> Entry {
    Entry {
        time: Duration::from_millis(line.time),
        kind: EntryKind::Log,
        who: line.description.task.clone().unwrap_or_else(|| "log".into()),
        what: line.description.text.clone(),
        event: "log".into(),
        nth,
        item: None,
        site: line.place.clone(),
        phase: None,
    }
}
