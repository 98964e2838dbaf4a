//! Bounded completion: the bounds that a test states, and the limit that ends any run.

use std::time::Duration;

use super::World;
use super::names::ActorId;
use super::schedule::Boundary;
use super::state::{Bound, State};
use super::trace::{Site, Subject, Told};
use crate::report::source_line;
use crate::rule::{Rule, Violation};
use crate::time::{Millis, NEVER, brief, millis};

/// With no bound in force, the test body has this long after the stop request.
const HANG_TIME: Millis = 24 * 3_600_000;
const REAL_HANG_TIME: Millis = 60_000;
const HANG_BEATS: u64 = 1_000_000;
/// A spin costs real time for each move of the clock, so it is given up on sooner.
const SPIN_TIME: Millis = 3_600_000;

/// How many unfinished activities a report lists.
const LISTED: usize = 8;

/// A bound in force. The run fails if it still exists when its time is up.
#[must_use = "the bound ends when this is dropped"]
#[derive(Debug)]
pub struct Deadline {
    world: World,
    index: Option<usize>,
}

impl World {
    /// Starts a bound, which `site` stated.
    #[doc(hidden)]
    pub fn deadline(&self, bound: Duration, site: Site) -> Deadline {
        self.show_deadline(Duration::from_millis(millis(bound)), || source_line(site));
        let index = self.with(|state| {
            state.catch_up();
            let length = millis(bound);
            state.bounds.push(Some(Bound { length, deadline: state.run.now + length, site }));
            if state.run.asleep {
                state.wake_driver();
            }
            Some(state.bounds.len() - 1)
        });
        Deadline { world: self.clone(), index }
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        let Some(index) = self.index else { return };
        self.world.with(|state| {
            vacate(&mut state.bounds, index);
            if state.run.stop.is_some() && !state.has_exited() {
                state.run.stopped_at = Some(state.run.now);
                state.run.milestone = state.mark();
            }
        });
    }
}

/// Empties a slot, and keeps the list no longer than its last full one.
pub(crate) fn vacate<T>(slots: &mut Vec<Option<T>>, index: usize) {
    slots[index] = None;
    while let Some(None) = slots.last() {
        slots.pop();
    }
}

impl State {
    fn nearest_bound(&self) -> Option<&Bound> {
        match self.bounds.as_slice() {
            [] => None,
            [only] => only.as_ref(),
            bounds => bounds.iter().flatten().min_by_key(|bound| bound.deadline),
        }
    }

    /// When the run fails unless it has got further.
    pub(super) fn deadline(&self, boundary: Boundary) -> Millis {
        let from = &self.run.milestone;
        match (self.nearest_bound(), &self.run.stop) {
            (Some(bound), _) => bound.deadline,
            (None, None) => NEVER,
            _ if self.run.beat >= from.beat + HANG_BEATS => self.run.now,
            _ if self.real_time => from.time + REAL_HANG_TIME,
            _ if matches!(boundary, Boundary::Stalled) => from.time + SPIN_TIME,
            _ => from.time + HANG_TIME,
        }
    }

    /// Fails the run for having reached its deadline.
    pub(super) fn time_out(&mut self, boundary: Boundary) {
        let (rule, message, site) = match self.nearest_bound() {
            Some(bound) => {
                (Rule::OVERRUN, format!("still not finished after {}", brief(bound.length)), Some(bound.site))
            }
            None => {
                let waited = brief(self.run.now - self.run.stop.unwrap_or(self.run.milestone).time);
                (Rule::HANG, format!("the test body had not returned {waited} after the stop request"), None)
            }
        };
        let kind = self.names.kind(ActorId::TEST, "timeout");
        let told = Some(Box::new(Told { task: None, text: "gives up waiting".into() }));
        self.record(kind, Subject { site, told, ..Subject::new(ActorId::TEST) });
        let violation = match boundary {
            Boundary::Stalled => Violation::new(Rule::SPIN, format!("{message}, and a task never stops yielding")),
            _ => Violation::new(rule, message),
        };
        self.fail(Violation { detail: self.unfinished(), ..violation });
    }

    /// Lists what is still in flight.
    pub(crate) fn unfinished(&self) -> Option<String> {
        let lines = self.activities.iter().flatten().map(|activity| {
            let place = activity.site.map(|site| format!(" at {}", source_line(site))).unwrap_or_default();
            format!("still pending: {}, since {}{place}", self.names.of(activity.kind), brief(activity.since))
        });
        let mut lines: Vec<String> = lines.collect();
        if lines.len() > LISTED {
            let more = lines.split_off(LISTED).len();
            lines.push(format!("and {more} more"));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
