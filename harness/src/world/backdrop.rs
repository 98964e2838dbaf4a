//! What a page draws behind the events of a run. Only a run that may be reported keeps it.

use std::time::Duration;

use super::World;
use super::names::ActorId;
use crate::report::Due;

#[derive(Default)]
pub(crate) struct Backdrop {
    pub(crate) deadlines: Vec<Due>,
    /// The phase to which an actor's events belong.
    pub(crate) phases: std::collections::BTreeMap<u32, String>,
}

impl Backdrop {
    pub(crate) fn phase_of(&self, actor: ActorId) -> Option<String> {
        self.phases.get(&actor.0).cloned()
    }
}

impl World {
    /// Marks a deadline `bound` from now on the page. `origin` says who set it. It enforces nothing.
    pub fn show_deadline(&self, bound: Duration, origin: impl FnOnce() -> String) {
        if self.is_narrated() {
            let due = Due { time: self.now().saturating_add(bound), bound, origin: origin() };
            self.with(|state| state.backdrop.deadlines.push(due));
        }
    }

    /// Shows the events of the actor called `actor` as part of `phase`.
    pub fn show_in_phase(&self, actor: &str, phase: &str) {
        if self.is_narrated() {
            self.with(|state| state.backdrop.phases.insert(state.names.actor(actor).0.0, phase.to_owned()));
        }
    }
}
