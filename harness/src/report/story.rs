//! The timeline of one run.

use std::time::Duration;

use crate::digest::Digest;
use crate::report::source_line;
use crate::world::names::Kind;
use crate::world::state::State;
use crate::world::trace::{Event, LogLine};

/// One line of a story.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Entry {
    /// When it happened, from the start of the run.
    #[cfg_attr(feature = "serde", serde(rename = "time_ms", serialize_with = "super::as_millis"))]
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

/// Without `narrated` the events have no words, and their names must do.
pub(crate) fn story(state: &State) -> Vec<Entry> {
    let entry = |event: &Event| {
        let (subject, name) = (&event.subject, state.names.of(event.key.kind));
        let actor = state.names.of_actor(subject.actor);
        let told = subject.told.as_deref();
        let (kind, what) = match event.key.kind {
            Kind::START | Kind::LISTEN | Kind::SETTLED => return None,
            Kind::STOP => (EntryKind::Stop, "shutdown requested".into()),
            Kind::KILL => (EntryKind::Kill, "program killed".into()),
            Kind::RETURN => (EntryKind::Exit, told.map_or("returns".into(), |told| told.text.clone())),
            _ => match told {
                Some(told) => (EntryKind::Event, told.text.clone()),
                None if state.narrated => return None,
                None => (EntryKind::Event, subject.item.map_or(name.to_string(), |item| format!("{name} #{item}"))),
            },
        };
        Some(Entry {
            time: Duration::from_millis(event.time),
            kind,
            who: told.and_then(|told| told.task.clone()).unwrap_or_else(|| actor.to_owned()),
            what,
            event: name.to_string(),
            nth: event.key.nth,
            item: subject.item,
            site: subject.site.map(source_line),
            phase: state.backdrop.phase_of(subject.actor),
        })
    };
    let (mut entries, mut log) = (Vec::new(), state.trace.log.iter().zip(1..).peekable());
    for (event, so_far) in state.trace.events.iter().zip(1..) {
        entries.extend(entry(event));
        entries.extend(std::iter::from_fn(|| log.next_if(|(line, _)| line.after == so_far)).map(logged));
    }
    entries
}

fn logged((line, nth): (&LogLine, u32)) -> Entry {
    Entry {
        time: Duration::from_millis(line.time),
        kind: EntryKind::Log,
        who: line.told.task.clone().unwrap_or_else(|| "log".into()),
        what: line.told.text.clone(),
        event: "log".into(),
        nth,
        item: None,
        site: line.site.clone(),
        phase: None,
    }
}

/// Equal for runs that tell the same story, in any process. Real times differ anyway, so they are left out.
pub(crate) fn fingerprint(state: &State) -> Digest {
    let verdict = Digest::of(state.violations.first().map_or("", |violation| violation.rule.name()));
    state.trace.events.iter().fold(verdict, |digest, event| {
        let time = if state.real_time { 0 } else { event.time };
        digest.with(state.names.digest(event.key.kind)).with(time).with(event.subject.item.unwrap_or(u64::MAX))
    })
}
