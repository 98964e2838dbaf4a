//! The lanes of a chart, which the rows below it take their colours from.

use std::collections::{BTreeMap, BTreeSet};

use super::{Run, phases};
use crate::report::{Entry, EntryKind};

const MOST_LANES: usize = 16;
pub(super) const COLOURS: usize = 6;

/// Who has which lane, in the order in which they first act. Of too many, the involved and the busiest get one.
pub(super) struct Lanes<'a> {
    pub(super) names: Vec<&'a str>,
    /// Those who share the last lane.
    pub(super) others: usize,
    /// Both runs leave room for these above the lanes.
    pub(super) stated_phases: usize,
}

impl<'a> Lanes<'a> {
    pub(super) fn of(runs: &[Run<'a>]) -> Lanes<'a> {
        let acts = || runs.iter().flat_map(|run| run.story.iter().map(move |entry| (run, entry)));
        let mut seen = BTreeMap::<&str, usize>::new();
        let everyone = acts().filter(|(_, entry)| !entry.is_divider()).map(|(_, entry)| &*entry.who);
        let mut names: Vec<&str> =
            everyone.filter(|who| *seen.entry(who).and_modify(|acts| *acts += 1).or_insert(1) == 1).collect();
        if names.len() > MOST_LANES {
            let matters = |(run, entry): &(&Run<'_>, &Entry)| run.is_about_item(entry) || entry.kind == EntryKind::Exit;
            let involved: BTreeSet<&str> = acts().filter(matters).map(|(_, entry)| &*entry.who).collect();
            names.sort_by_key(|who| (!involved.contains(who), std::cmp::Reverse(seen[who])));
            names.truncate(MOST_LANES - 1);
        }
        let stated_phases = runs.iter().map(|run| phases::stated(run.story).len()).max().unwrap_or(0);
        Lanes { stated_phases, others: seen.len() - names.len(), names }
    }

    pub(super) fn index(&self, who: &str) -> usize {
        self.names.iter().position(|name| *name == who).unwrap_or(self.names.len())
    }

    pub(super) fn colour(&self, who: &str) -> usize {
        self.index(who) % COLOURS
    }
}
