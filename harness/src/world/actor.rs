//! What a fake holds in order to take part in a run.

use std::sync::Arc;

use super::World;
use super::deadline::vacate;
use super::event::NewEvent;
use super::names::ActorId;
use super::state::{Activity, Goal};
use super::step::{NewStep, Turn};
use super::trace::{Site, Subject, Told};
use crate::rule::{Rule, Violation};
use crate::time::Window;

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

impl Actor {
    pub(super) fn new(world: World, name: &str) -> Actor {
        let known = world.with(|state| Some(state.names.actor(name)));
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
        self.world.checkpoint();
        NewEvent { actor: self, name, subject: Subject::new(self.id) }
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

    /// Gives a number below `options`, picked by the search. Option 0 is the calm one.
    #[track_caller]
    pub fn choose(&self, name: &'static str, options: usize) -> usize {
        assert!(options > 0, "winddown: a choice of {} has no options", self.name);
        self.pick(name, options, false)
    }

    /// Like [`Actor::choose`] among none (0) and `faults` faults, which random runs inject sparingly.
    pub fn fault(&self, name: &'static str, faults: usize) -> usize {
        self.pick(name, faults + 1, true)
    }

    fn pick(&self, name: &'static str, options: usize, is_fault: bool) -> usize {
        self.world.with(|state| {
            if options == 1 || !state.has_future() {
                return 0;
            }
            let kind = state.names.kind(self.id, name);
            state.choose(kind, options, is_fault)
        })
    }

    /// Counts a decision that is no failure, such as an aborted receive. The summary gives the total.
    pub fn count(&self, name: &'static str) {
        self.world.with(|state| {
            if state.has_future() {
                let kind = state.names.kind(self.id, name);
                state.trace.counts(kind).decisions += 1;
            }
        });
    }

    /// Marks an operation as under way until the guard is dropped. The summary says how many stops met it, and
    /// the report of a hang lists it.
    pub fn in_flight(&self, name: &'static str, site: Option<Site>) -> InFlight {
        let index = self.world.with(|state| {
            let kind = state.names.kind(self.id, name);
            state.activities.push(Some(Activity { kind, site, since: state.run.now }));
            Some(state.activities.len() - 1)
        });
        InFlight { world: self.world.clone(), index }
    }

    /// Fails the run, as [`World::fail`] does.
    pub fn fail(&self, rule: Rule, message: impl Into<String>) {
        self.world.fail(Violation::new(rule, message));
    }

    /// Fails the whole search with `otherwise` unless some run records this event. A fake uses it to say that
    /// its input was never taken.
    pub fn require(&self, event: &'static str, otherwise: impl FnOnce() -> Violation) {
        let kind = self.world.with(|state| {
            let kind = state.names.kind(self.id, event);
            state.goals.iter().all(|goal| goal.kind != kind).then_some(kind)
        });
        if let Some(kind) = kind {
            let otherwise = otherwise();
            self.world.with(|state| state.goals.push(Goal { kind, otherwise }));
        }
    }

    /// Meets what [`Actor::require`] asks for, with no event. This is for what may differ between a run and its replay.
    pub fn satisfy(&self, requirement: &'static str) {
        self.world.with(|state| {
            let kind = state.names.kind(self.id, requirement);
            state.trace.counts(kind).satisfied = true;
        });
    }

    /// A subject with a site is the caller's act; any other is the actor's own.
    pub(super) fn tell(&self, subject: &Subject, text: impl FnOnce() -> String) -> Option<Box<Told>> {
        if !self.world.0.narrated {
            return None;
        }
        let task = subject.site.and(self.world.0.task_namer.get()).and_then(|namer| namer());
        Some(Box::new(Told { task, text: text() }))
    }
}

/// An operation that is under way. See [`Actor::in_flight`].
#[must_use = "the operation ends when this is dropped"]
#[derive(Debug)]
pub struct InFlight {
    pub(crate) world: World,
    index: Option<usize>,
}

impl Drop for InFlight {
    fn drop(&mut self) {
        if let Some(index) = self.index {
            self.world.with(|state| {
                if let (Some(activity), Some(_)) = (&state.activities[index], state.run.stop) {
                    state.ended_in_stop.push((activity.kind, activity.since..state.run.now));
                }
                vacate(&mut state.activities, index);
            });
        }
    }
}
