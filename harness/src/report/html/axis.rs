//! The time axis. A race is decided within a millisecond of a story that lasts minutes, so it is not to scale.

use std::time::Duration;

use super::Run;
use crate::sort;

/// Gives each event and each instant a place from 0 to 1. The runs side by side share it.
pub(super) struct Axis {
    /// Each instant in order, and where it starts and ends, counted in events.
    instants: Vec<(Duration, f64, f64)>,
    length: f64,
}

impl Axis {
    pub(super) fn of(runs: &[Run<'_>]) -> Axis {
        let mut widths = vec![(Duration::ZERO, 1)];
        for run in runs {
            let together = run.story.chunk_by(|a, b| a.time == b.time).map(|events| (events[0].time, events.len()));
            widths.extend(together.chain(run.deadlines.iter().map(|due| (due.time, 1))));
        }
        sort::by_key(&mut widths, |&(time, width)| (time, std::cmp::Reverse(width)));
        widths.dedup_by_key(|(time, _)| *time);
        let (mut instants, mut length, mut before) = (Vec::new(), 0.0, Duration::ZERO);
        let (events, span) = (widths.iter().map(|(_, width)| *width as f64).sum::<f64>(), widths[widths.len() - 1].0);
        for (time, width) in widths {
            // A wait that is a large share of the run stays visible among any number of events.
            let wait = (time - before).as_millis() as f64;
            length += 0.4 * (1.0 + wait).log10() + 0.1 * events * wait / span.as_millis().max(1) as f64;
            instants.push((time, length, length + width as f64));
            (length, before) = (length + width as f64, time);
        }
        Axis { instants, length }
    }

    /// The place of each entry of the run's story.
    pub(super) fn places(&self, run: &Run<'_>) -> Vec<f64> {
        let together = run.story.chunk_by(|a, b| a.time == b.time);
        let place = |time, index: usize| (self.instant(time).1 + index as f64 + 0.5) / self.length;
        together.flat_map(|events| (0..events.len()).map(move |index| place(events[0].time, index))).collect()
    }

    /// The place of the last event that an instant has room for.
    pub(super) fn end_of(&self, time: Duration) -> f64 {
        (self.instant(time).2 - 0.5) / self.length
    }

    /// Each instant, with its start and end.
    pub(super) fn instants(&self) -> impl Iterator<Item = (Duration, f64, f64)> {
        self.instants.iter().map(|(time, start, end)| (*time, start / self.length, end / self.length))
    }

    fn instant(&self, time: Duration) -> (Duration, f64, f64) {
        self.instants[self.instants.partition_point(|(other, ..)| *other < time)]
    }
}
