//! Where the time of a stop went.

use std::time::Duration;

use super::World;
use crate::report::Worst;
use crate::time::millis;

impl World {
    /// Offers a measurement to the summary, which keeps the longest of each name. `detail` follows the time there,
    /// and is made only for a new worst case.
    pub fn worst(&self, name: &str, time: Duration, detail: impl FnOnce() -> String) {
        if self.with(|state| state.worst.iter().all(|case| case.name != name || case.time < time)) {
            let case = Worst { name: name.to_owned(), time, detail: detail() };
            self.with(|state| case.join(&mut state.worst));
        }
    }

    /// Shares out the time from `since`, which is no earlier than the stop request, among the operations that were
    /// [in flight](super::Actor::in_flight). Time that none covers is left out.
    ///
    /// It walks back from now, each time along the operation that ended last, so that overlaps count once. Of several
    /// that end together it takes the shortest: the others enclose it, or only ran in the background.
    pub fn time_spent(&self, since: Duration) -> Vec<(String, Duration)> {
        self.with(|state| {
            let mut ended = state.ended_in_stop.clone();
            ended.sort_by_key(|(_, span)| (span.end, span.start));
            let (since, mut until) = (millis(since), state.run.now);
            let mut shares: Vec<(String, Duration)> = Vec::new();
            for (kind, span) in ended.iter().rev() {
                let start = span.start.max(since);
                if span.end > until || span.end <= start {
                    continue;
                }
                let (name, time) = (&**state.names.of(*kind), Duration::from_millis(span.end - start));
                match shares.iter_mut().find(|(known, _)| known == name) {
                    Some((_, total)) => *total += time,
                    None => shares.push((name.to_owned(), time)),
                }
                until = start;
            }
            shares.reverse();
            shares
        })
    }

    /// A line for each operation that is still in flight, as the report of a hang has them.
    pub fn still_pending(&self) -> Option<String> {
        self.with(|state| state.unfinished())
    }
}
