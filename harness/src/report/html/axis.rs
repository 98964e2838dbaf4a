//! The time axis. A race is decided within a millisecond of a story that lasts minutes, so it is not to scale.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Run;

/// Gives each event and each instant a place from 0 to 1. The runs side by side share it.
pub(super) struct Axis {
    /// Where each instant starts and ends, counted in events.
    instants: BTreeMap<Duration, (f64, f64)>,
    length: f64,
}

impl Axis {
    pub(super) fn of(runs: &[Run<'_>]) -> Axis {
        let mut widths = BTreeMap::from([(Duration::ZERO, 1)]);
        for run in runs {
            let together = run.story.chunk_by(|a, b| a.time == b.time).map(|events| (events[0].time, events.len()));
            for (time, events) in together.chain(run.deadlines.iter().map(|due| (due.time, 1))) {
                let width = widths.entry(time).or_default();
                *width = events.max(*width);
            }
        }
        let (mut instants, mut length, mut before) = (BTreeMap::new(), 0.0, Duration::ZERO);
        let (events, span) = (widths.values().sum::<usize>() as f64, widths.keys().last().copied().unwrap_or_default());
        for (time, width) in widths {
            // A wait that is a large share of the run stays visible among any number of events.
            let wait = (time - before).as_millis() as f64;
            length += 0.4 * (1.0 + wait).log10() + 0.1 * events * wait / span.as_millis().max(1) as f64;
            instants.insert(time, (length, length + width as f64));
            (length, before) = (length + width as f64, time);
        }
        Axis { instants, length }
    }

    /// The place of each entry of the run's story.
    pub(super) fn places(&self, run: &Run<'_>) -> Vec<f64> {
        let together = run.story.chunk_by(|a, b| a.time == b.time);
        let place = |time, index: usize| (self.instants[&time].0 + index as f64 + 0.5) / self.length;
        together.flat_map(|events| (0..events.len()).map(move |index| place(events[0].time, index))).collect()
    }

    /// The place of the last event that an instant has room for.
    pub(super) fn end_of(&self, time: Duration) -> f64 {
        (self.instants[&time].1 - 0.5) / self.length
    }

    /// Each instant, with its start and end.
    pub(super) fn instants(&self) -> impl Iterator<Item = (Duration, f64, f64)> {
        self.instants.iter().map(|(time, (start, end))| (*time, start / self.length, end / self.length))
    }
}
