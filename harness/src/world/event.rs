//! Recording an event.

use super::Actor;
use crate::model::{Description, Details, Place, Site};

/// An event being described. See [`Actor::event`].
#[must_use = "an event is recorded by `say` or `record`"]
#[derive(Debug)]
pub struct NewEvent<'a> {
    pub(super) actor: &'a Actor,
    pub(super) name: &'static str,
    pub(super) site: Option<Site>,
    pub(super) details: Details,
}

impl<'a> NewEvent<'a> {
    #[inline(always)]
    pub(super) fn new(actor: &'a Actor, name: &'static str) -> NewEvent<'a> {
        NewEvent { actor, name, site: None, details: Details::new(actor.id) }
    }

    /// Numbers the message, job or other item concerned, in rising order.
    ///
    /// The baseline run goes on for as long as new items turn up, so give none to an idle poll or tick.
    pub fn item(mut self, item: u64) -> Self {
        self.details.item = Some(item);
        self
    }

    /// Makes this the act of the calling task, at this line of the user's source.
    pub fn at(mut self, site: Site) -> Self {
        (self.site, self.details.place) = (Some(site), Some(Place::of(site)));
        self
    }

    /// Records the event, with words for the story. They are made only in a run that may be reported.
    pub fn say(mut self, text: impl FnOnce() -> String) {
        self.describe(text);
        self.record();
    }

    pub(crate) fn say_as(mut self, task: String, text: impl FnOnce() -> String) {
        self.describe(text);
        if let Some(description) = &mut self.details.description {
            description.task = Some(task);
        }
        self.record();
    }

    /// Records the event for scripts and expectations, and leaves it out of the story.
    pub fn record(self) {
        let NewEvent { actor, name, site, details } = self;
        actor.world.with_caller(site, |state| {
            if state.is_live() {
                let kind = state.kind(actor.id, name);
                state.record(kind, details);
            }
        });
    }

    /// An event with a site is the caller's act; any other is the actor's own.
    pub(super) fn describe(&mut self, text: impl FnOnce() -> String) {
        if self.actor.world.is_narrated() {
            let task = self.site.and_then(|_| (self.actor.world.hooks().task_name)());
            self.details.description = Some(Box::new(Description { task, text: text() }));
        }
    }
}
