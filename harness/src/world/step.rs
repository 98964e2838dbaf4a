//! Scheduling a step: something that a fake will do, at a moment that the search picks.

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::agenda::Action;
use super::state::Life;
use super::{Actor, NewEvent, World};
use crate::model::{PromptTurn, Site, Status, Timing, Window};

/// A step being described. See [`Actor::step`].
#[must_use = "a step is scheduled by `then` or `wait`"]
#[derive(Debug)]
pub struct NewStep<'a> {
    pub(super) event: NewEvent<'a>,
    pub(super) window: Window,
}

impl NewStep<'_> {
    /// As [`NewEvent::item`].
    pub fn item(self, item: u64) -> Self {
        NewStep { event: self.event.item(item), ..self }
    }

    /// As [`NewEvent::at`].
    pub fn at(self, site: Site) -> Self {
        NewStep { event: self.event.at(site), ..self }
    }

    /// Words for the story, for when the step is released. Without any it stays out of the story.
    pub fn say(mut self, text: impl FnOnce() -> String) -> Self {
        self.event.describe(text);
        self
    }

    /// Schedules the step as a call, which the driver makes between two polls with the world unlocked.
    pub fn then(self, action: impl FnOnce(Released<'_>) + Send + 'static) -> Scheduled {
        self.schedule(Action::Call(Box::new(action)))
    }

    /// As [`NewStep::then`], for a call that wakes no task, such as a request's reaching a server. The driver then
    /// goes straight on to the next step, which makes runs faster.
    pub fn then_unnoticed(self, action: impl FnOnce(Released<'_>) + Send + 'static) -> Scheduled {
        self.schedule(Action::Unnoticed(Box::new(action)))
    }

    /// Schedules the step now, as a future. Dropping the future cancels the step.
    pub fn wait(self) -> Step {
        Step(self.schedule(Action::Nothing))
    }

    fn schedule(self, action: Action) -> Scheduled {
        let NewStep { event: NewEvent { actor, name, site, details }, window } = self;
        // An unused action must be dropped with the world unlocked.
        let mut action = Some(action);
        let id = actor.world.with_caller(site, |state| {
            if !state.has_future() {
                return None;
            }
            let kind = state.kind(actor.id, name);
            let step = state.new_step(kind, window, false);
            let (timing, owner) = state.steering.time(&step, state.situation(false));
            state.add_step(step, details, action.take()?, timing, owner);
            Some(step.id)
        });
        Scheduled { world: actor.world.clone(), id }
    }
}

/// Given to a step's call when the step is released.
#[derive(Debug)]
pub struct Released<'a> {
    pub(super) world: &'a World,
    pub(super) event: usize,
}

impl Released<'_> {
    /// Words for the story, when they depend on what the step finds.
    pub fn say(&self, text: impl FnOnce() -> String) {
        if self.world.is_narrated() {
            let text = text();
            self.world.with(|state| state.record.trace.events[self.event].details.describe(text));
        }
    }
}

/// A handle on a scheduled call. Dropping it leaves the step in place.
#[derive(Debug)]
pub struct Scheduled {
    world: World,
    /// `None` when the step is known to be over, or was asked for by a dead program.
    id: Option<u32>,
}

impl Scheduled {
    /// Takes the step back, if it has not happened yet.
    pub fn cancel(&self) {
        let Some(id) = self.id else { return };
        drop(self.world.with(|state| Some(state.agenda.end(id, Status::Cancelled, state.record.clock.ticks))));
    }
}

/// Resolves when its step is released.
#[must_use = "dropping a step cancels it"]
#[derive(Debug)]
pub struct Step(Scheduled);

impl Future for Step {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Some(id) = self.0.id else { return Poll::Pending };
        let (released, _replaced) = self.0.world.with(|state| match state.agenda.step(id).status {
            Status::Pending => {
                (false, Some(std::mem::replace(&mut state.agenda.waiting(id).action, Action::Wake(cx.waker().clone()))))
            }
            Status::Released { .. } => (true, None),
            Status::Cancelled => (false, None),
        });
        if !released {
            return Poll::Pending;
        }
        self.0.id = None;
        Poll::Ready(())
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Resolves when the search lets a runnable task go on. In the baseline run it is ready at once.
#[must_use = "a turn does nothing unless it is awaited"]
#[derive(Debug)]
pub struct Turn(Option<Step>);

impl Turn {
    pub(super) fn new(actor: &Actor, name: &'static str, site: Option<Site>) -> Turn {
        let held = actor.world.with(|state| {
            if !matches!(state.program.life, Life::Running | Life::Lingering) {
                return None;
            }
            let kind = state.kind(actor.id, name);
            let step = state.new_step(kind, Window::NOW, true);
            let (timing, owner) = state.steering.time(&step, state.situation(false));
            if let Timing::Prompt = timing {
                if state.observer.logs_turns() {
                    state.record.prompt_turns.push(PromptTurn { key: step.key, tick: state.record.clock.ticks });
                }
                return None;
            }
            state.add_step(step, NewEvent::new(actor, name).details, Action::Nothing, timing, owner);
            Some(step.id)
        });
        let Some(id) = held else { return Turn(None) };
        let mut event = site.into_iter().fold(NewEvent::new(actor, name), NewEvent::at);
        event.describe(|| "was ready, but only gets its turn now".into());
        actor.world.with(|state| state.agenda.waiting(id).details = event.details);
        Turn(Some(Step(Scheduled { world: actor.world.clone(), id: held })))
    }

    /// Other words for the story, should the turn come late.
    pub fn saying(self, text: &str) -> Turn {
        if let Some(Step(Scheduled { world, id: Some(id) })) = &self.0 {
            world.with(|state| {
                if let Some(description) = &mut state.agenda.waiting(*id).details.description {
                    description.text = text.to_owned();
                }
            });
        }
        self
    }
}

impl Future for Turn {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        match &mut self.0 {
            Some(step) => Pin::new(step).poll(cx),
            None => Poll::Ready(()),
        }
    }
}
