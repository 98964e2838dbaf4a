//! The operations that fakes have in flight: what a report lists as pending, and where the time of a stop went.

use std::time::Duration;

use super::bounds::vacate;
use crate::model::{Kind, Millis, Names, Recording, Site, brief, source_line};

/// How many unfinished operations a report lists.
const LISTED: usize = 8;

struct Operation {
    kind: Kind,
    site: Option<Site>,
    since: Millis,
}

#[derive(Clone, Copy)]
struct Ended {
    kind: Kind,
    since: Millis,
    until: Millis,
}

#[derive(Default)]
pub(super) struct Operations {
    in_flight: Vec<Option<Operation>>,
    /// Those that have ended since the stop request.
    ended: Vec<Ended>,
}

impl Operations {
    /// Gives its slot.
    pub(super) fn begin(&mut self, kind: Kind, site: Option<Site>, now: Millis) -> usize {
        self.in_flight.push(Some(Operation { kind, site, since: now }));
        self.in_flight.len() - 1
    }

    pub(super) fn end(&mut self, slot: usize, run: &Recording) {
        if let (Some(Operation { kind, since, .. }), Some(_)) = (vacate(&mut self.in_flight, slot), &run.stop) {
            self.ended.push(Ended { kind, since, until: run.clock.now });
        }
    }

    /// Of those in flight, each once.
    pub(super) fn kinds(&self) -> Vec<Kind> {
        let mut kinds: Vec<Kind> = self.in_flight.iter().flatten().map(|operation| operation.kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    /// A line for each that is in flight.
    pub(super) fn describe(&self, names: &Names) -> Option<String> {
        let lines = self.in_flight.iter().flatten().map(|Operation { kind, site, since }| {
            let place = site.map(|site| format!(" at {}", source_line(site))).unwrap_or_default();
            format!("still pending: {}, since {}{place}", names.of(*kind), brief(*since))
        });
        let mut lines: Vec<String> = lines.collect();
        if lines.len() > LISTED {
            let more = lines.split_off(LISTED).len();
            lines.push(format!("and {more} more"));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// Walks back from now, each time along the operation that ended last, so that overlaps count once. Of several
    /// that end together it takes the shortest: the others enclose it, or only ran in the background.
    pub(super) fn share_out(&self, since: Millis, run: &Recording) -> Vec<(String, Duration)> {
        let (mut ended, mut until) = (self.ended.clone(), run.clock.now);
        ended.sort_by_key(|operation| (operation.until, operation.since));
        let mut shares: Vec<(String, Duration)> = Vec::new();
        for operation in ended.iter().rev() {
            let start = operation.since.max(since);
            if operation.until > until || operation.until <= start {
                continue;
            }
            let (name, time) = (run.names.of(operation.kind), Duration::from_millis(operation.until - start));
            match shares.iter_mut().find(|(known, _)| known == name) {
                Some((_, total)) => *total += time,
                None => shares.push((name.to_owned(), time)),
            }
            until = start;
        }
        shares.reverse();
        shares
    }
}
