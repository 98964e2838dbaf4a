//! The phases of a run, as stretches of its story.

use crate::report::{Entry, EntryKind};

/// A phase begins with one entry, and lasts until another or to the end.
pub(super) struct Phase<'a> {
    pub(super) name: &'a str,
    pub(super) class: &'static str,
    pub(super) from: Option<usize>,
    pub(super) until: Option<usize>,
}

const MOST_STATED: usize = 6;

/// The phases that the test states, each from the first event of its hooks to the last. A bug makes them overlap, so
/// each has a band of its own.
pub(super) fn stated(story: &[Entry]) -> Vec<Phase<'_>> {
    let mut phases: Vec<Phase<'_>> = Vec::new();
    for (index, name) in story.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.phase.as_deref()?))) {
        match phases.iter().position(|phase| phase.name == name) {
            Some(known) => phases[known].until = Some(index),
            None if phases.len() < MOST_STATED => {
                phases.push(Phase { name, class: "stated", from: Some(index), until: None })
            }
            None => {}
        }
    }
    phases
}

/// Running, stopping, killed and exited: the phases that any program has.
pub(super) fn of_program(story: &[Entry]) -> Vec<Phase<'_>> {
    let starts = story.iter().enumerate().filter_map(|(index, entry)| match entry.kind {
        EntryKind::Stop => Some((Some(index), "stopping", "stopping")),
        EntryKind::Kill => Some((Some(index), "after the kill", "running")),
        EntryKind::Exit => Some((Some(index), "exited", "exited")),
        _ => None,
    });
    in_turn([(None, "running", "running")].into_iter().chain(starts).collect())
}

fn in_turn<'a>(starts: Vec<(Option<usize>, &'a str, &'static str)>) -> Vec<Phase<'a>> {
    let ends = starts.iter().skip(1).map(|(from, ..)| *from).chain([None]);
    starts.iter().zip(ends).map(|(&(from, name, class), until)| Phase { name, class, from, until }).collect()
}
