//! What a fake holds in order to take part in a run.

use std::sync::Arc;
use std::time::Duration;

use super::World;
use super::event::NewEvent;
use super::state::State;
use super::step::{NewStep, Turn};
use crate::model::{ActorId, Effect, Goal, Kind, Rule, Site, Violation, Window, millis};

/// A named party to a run, such as one queue or one child process.
///
/// Scripts and expectations know its events, steps and choices as `actor.name`. An empty name stands for the
/// actor's own.
#[derive(Clone, Debug)]
pub struct Actor {
    pub(super) world: World,
    pub(super) id: ActorId,
    name: Arc<str>,
}

/// How a coin fell. See [`Actor::coin`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Toss {
    /// The side, from 0.
    pub side: usize,
    /// Whether the run's script would name this toss. In a shrunk failure, that means that the failure rests on it.
    pub deviates: bool,
}

impl Actor {
    pub(super) fn new(world: World, name: &str) -> Actor {
        let known = world.with(|state| Some(state.actor(name)));
        let (id, name) = known.unwrap_or_else(|| (ActorId::TEST, name.into()));
        Actor { world, id, name }
    }

    /// The name that the story and scripts use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The run that this actor belongs to.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Starts to describe something that is happening now.
    pub fn event(&self, name: &'static str) -> NewEvent<'_> {
        self.world.yield_point();
        NewEvent::new(self, name)
    }

    /// Starts to describe something that will happen within `window`, at a moment that the search picks.
    /// Its release is recorded as an event of the same name.
    #[track_caller]
    pub fn step(&self, name: &'static str, window: impl Into<Window>) -> NewStep<'_> {
        NewStep { event: self.event(name), window: window.into() }
    }

    /// Lets the search decide whether a runnable task goes on now, or after others. No time passes.
    pub fn turn(&self, name: &'static str, site: Option<Site>) -> Turn {
        Turn::new(self, name, site)
    }

    /// Gives a number below `options`, picked by the search. The baseline run takes option 0.
    #[track_caller]
    pub fn choose(&self, name: &'static str, options: usize) -> usize {
        assert!(options > 0, "winddown: a choice of {} has no options", self.name);
        self.among(name, options, |state, kind| state.steering.choose(&mut state.record, kind, options, false))
    }

    /// Like [`Actor::choose`] among none (0) and `faults` faults, which random runs inject sparingly.
    pub fn fault(&self, name: &'static str, faults: usize) -> usize {
        self.among(name, faults + 1, |state, kind| state.steering.choose(&mut state.record, kind, faults + 1, true))
    }

    /// Tosses a fair coin with `sides` sides, in place of one that the program would toss for itself.
    ///
    /// Unlike a choice it has no first option that the baseline run always takes, so a loop that waits for one side ends.
    /// In a script, options from 1 are its sides.
    #[track_caller]
    pub fn coin(&self, name: &'static str, sides: usize) -> Toss {
        assert!(sides > 0, "winddown: a coin of {} has no sides", self.name());
        self.among(name, sides, |state, kind| {
            let (side, made) = state.steering.toss(&mut state.record, kind, sides);
            Toss { side, deviates: made.taken > 0 }
        })
    }

    fn among<R: Default>(&self, name: &'static str, options: usize, decide: impl FnOnce(&mut State, Kind) -> R) -> R {
        self.world.with(|state| {
            if options == 1 || !state.has_future() {
                return R::default();
            }
            let kind = state.kind(self.id, name);
            decide(state, kind)
        })
    }

    /// Counts a decision that is no failure, such as an aborted receive. The summary gives the total.
    pub fn count(&self, name: &'static str) {
        self.world.with(|state| {
            if state.has_future() {
                let kind = state.kind(self.id, name);
                state.record.trace.counts(kind).decisions += 1;
            }
        });
    }

    /// Marks an operation as under way until the guard is dropped. The summary says how many stops met it, and
    /// the report of a hang lists it.
    pub fn in_flight(&self, name: &'static str, site: Option<Site>) -> InFlight {
        let slot = self.world.with(|state| {
            let kind = state.kind(self.id, name);
            Some(state.operations.begin(kind, site, state.record.clock.now))
        });
        InFlight { world: self.world.clone(), slot }
    }

    /// Fails the run, as [`World::fail`] does.
    pub fn fail(&self, rule: Rule, message: impl Into<String>) {
        self.world.fail(Violation::new(rule, message));
    }

    /// Fails the whole search with `otherwise` unless some run records this event. A fake uses it to say that
    /// its input was never taken.
    pub fn require(&self, event: &'static str, otherwise: impl FnOnce() -> Violation) {
        let new = self.world.with(|state| {
            let kind = state.kind(self.id, event);
            (!state.known.has_goal(kind) && !state.record.findings.has_goal(kind)).then_some(kind)
        });
        if let Some(kind) = new {
            let otherwise = otherwise();
            self.world.with(|state| state.record.findings.goals.push(Goal { kind, otherwise }));
        }
    }

    /// Meets what [`Actor::require`] asks for, with no event. This is for what may differ between a run and its replay.
    pub fn satisfy(&self, requirement: &'static str) {
        self.world.with(|state| {
            let kind = state.kind(self.id, requirement);
            state.record.trace.counts(kind).satisfied = true;
        });
    }

    /// Whether the stop request is what ends an operation now, which began at `since`. It is not if a control run with no
    /// such request ends one no later, as a job's own timeout does. Ask before the stop request too, for that run's sake.
    pub fn is_ended_by_stop(&self, since: Duration) -> bool {
        self.world.with(|state| {
            let (time, follows_stop) = (state.record.clock.now, state.record.stop.is_some());
            let effect =
                Effect { kind: state.kind(self.id, ""), time, age: time.saturating_sub(millis(since)), follows_stop };
            let is_own = follows_stop && state.happens_anyway.iter().any(|own| own.covers(&effect));
            state.record.verdict.effects.extend((!is_own).then_some(effect));
            follows_stop && !is_own
        })
    }
}

/// An operation that is under way. See [`Actor::in_flight`].
#[must_use = "the operation ends when this is dropped"]
#[derive(Debug)]
pub struct InFlight {
    pub(crate) world: World,
    slot: Option<usize>,
}

impl Drop for InFlight {
    fn drop(&mut self) {
        if let Some(slot) = self.slot {
            self.world.with(|state| state.operations.end(slot, &state.record));
        }
    }
}
