//! Lets another thread tell whether a host's thread is blocked.

use std::time::Duration;

use super::tokio::UNPAUSED;
use crate::model::{Brief, Recording, Rule, Shared, Violation};
use crate::world::Driver;

/// A view of the run that a host is making.
#[derive(Clone, Default)]
pub struct Monitor(Shared<Current>);

#[derive(Clone, Default)]
struct Current {
    run: Option<Driver>,
    /// How often that has changed.
    changes: u64,
}

/// Something that changes while the host is well.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pulse {
    changes: u64,
    work: u64,
}

impl Monitor {
    /// With `None`, the host is waiting for something of its own, which may take any time.
    pub(super) fn watch(&self, run: Option<&Driver>) {
        let mut current = self.0.lock();
        *current = Current { run: run.cloned(), changes: current.changes + 1 };
    }

    /// If it is as `before`, the host is told to count polls, which tells a spinning task from a blocked thread.
    pub(crate) fn pulse(&self, before: Option<Pulse>) -> Option<Pulse> {
        let Current { run, changes } = self.0.lock().clone();
        let run = run.filter(|run| !run.waits_for_outside_clock())?;
        let clock = run.clock();
        let pulse = Some(Pulse { changes, work: clock.ticks + clock.polls });
        if pulse == before {
            run.suspect_spin();
        }
        pulse
    }

    /// Fails the run for having been silent for so long, and gives it as far as it got.
    pub(crate) fn give_up(&self, silence: Duration) -> Option<Recording> {
        let run = self.0.lock().run.clone()?;
        let violation = if run.is_asleep() {
            let message = format!("a `spawn_blocking` call has held the paused clock for {}", Brief(silence));
            Violation::new(Rule::UNSUPPORTED, message).detail(format!(
                "No virtual time passes until every such call has ended. If one is meant to last, such as a writer fed by \
                 a channel, use {UNPAUSED}. If not, it is stuck."
            ))
        } else {
            let message = format!("the run made no progress for {} of real time", Brief(silence));
            Violation { detail: run.world().still_pending(), ..Violation::new(Rule::BLOCKED, message) }
        };
        run.amend(|verdict| verdict.violations.push(violation));
        run.inspect(Recording::clone)
    }
}
