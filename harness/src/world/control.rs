//! Tells what the stop request caused from what would have happened anyway, such as a job's own timeout.
//!
//! A run that fails after asking is compared with a control run: the same choices and timing, with no stop request.

use std::collections::BTreeMap;

use super::Actor;
use super::names::{Key, Kind};
use super::plan::Plan;
use super::state::State;
use super::strategy::{Fork, Offer, Scene, Strategy, Timing};
use crate::time::Millis;

/// On the real clock, two runs agree on a time to within this.
const JITTER: Millis = 25;

/// An event of which a fake has asked whether the stop request caused it.
#[derive(Clone, Copy)]
pub(crate) struct Effect {
    kind: Kind,
    item: u64,
    time: Millis,
}

impl Actor {
    /// Whether this event, which is happening now, comes of the stop request. It does not if it happens at the same time
    /// in a run with no such request. Ask only if a yes can fail the run.
    pub fn is_caused_by_stop(&self, event: &'static str, item: u64) -> bool {
        self.world.with(|state| {
            let effect = Effect { kind: state.names.kind(self.id, event), item, time: state.run.now };
            let is_caused = state.run.stop.is_some() && !state.anyway.iter().any(|known| state.agree(*known, effect));
            state.effects.extend(is_caused.then_some(effect));
            is_caused
        })
    }
}

impl State {
    /// The run to compare this one with, if it has failed and a fake has asked.
    pub(crate) fn control_plan(&self) -> Option<impl Fn() -> Plan + use<>> {
        let end =
            self.effects.iter().map(|effect| effect.time + JITTER).max().filter(|_| !self.violations.is_empty())?;
        let mut retrace = Retrace::default();
        retrace.timings.extend(self.agenda.steps.iter().map(|step| (step.offer.key, Timing::Latest)));
        for step in self.agenda.steps[1..].iter() {
            retrace.timings.extend(step.released_at.map(|time| (step.offer.key, Timing::At(time))));
        }
        retrace.choices.extend(self.choices.iter().map(|made| (made.key, made.taken)));
        Some(move || Plan { strategy: Box::new(retrace.clone()), control: Some(end), ..Plan::following(Vec::new()) })
    }

    /// Whether this control run had the effect too.
    pub(crate) fn had(&self, effect: Effect) -> bool {
        self.trace.events.iter().any(|event| {
            event
                .subject
                .item
                .is_some_and(|item| self.agree(Effect { kind: event.key.kind, item, time: event.time }, effect))
        })
    }

    fn agree(&self, one: Effect, other: Effect) -> bool {
        let jitter = if self.real_time { JITTER } else { 0 };
        one.kind == other.kind && one.item == other.item && one.time.abs_diff(other.time) <= jitter
    }
}

/// Releases each step when another run did, and chooses as that run did.
#[derive(Clone, Default)]
struct Retrace {
    timings: BTreeMap<Key, Timing>,
    choices: BTreeMap<Key, usize>,
}

impl Strategy for Retrace {
    fn timing(&mut self, step: &Offer, _: Scene) -> Timing {
        match self.timings.get(&step.key).filter(|_| !step.is_turn) {
            Some(Timing::At(time)) => Timing::At((*time).clamp(step.earliest, step.latest)),
            Some(timing) => *timing,
            None => step.calm_timing(),
        }
    }

    fn choose(&mut self, fork: Fork) -> usize {
        self.choices.get(&fork.key).copied().filter(|taken| *taken < fork.options).unwrap_or(0)
    }
}
