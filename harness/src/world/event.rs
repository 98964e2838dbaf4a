//! Recording an event.

use super::actor::Actor;
use super::trace::{Site, Subject};

/// An event being described. See [`Actor::event`].
#[must_use = "an event is recorded by `say` or `record`"]
#[derive(Debug)]
pub struct NewEvent<'a> {
    pub(super) actor: &'a Actor,
    pub(super) name: &'static str,
    pub(super) subject: Subject,
}

impl NewEvent<'_> {
    /// Numbers the message, job or other item concerned, in rising order.
    ///
    /// A calm run goes on for as long as new items turn up, so give none to an idle poll or tick.
    pub fn item(mut self, item: u64) -> Self {
        self.subject.item = Some(item);
        self
    }

    /// Makes this the act of the calling task, at this line of the user's source.
    pub fn at(mut self, site: Site) -> Self {
        self.subject.site = Some(site);
        self
    }

    /// Records the event, with words for the story. They are made only in a run that may be reported.
    pub fn say(mut self, text: impl FnOnce() -> String) {
        self.subject.told = self.actor.tell(&self.subject, text);
        self.record();
    }

    pub(crate) fn say_as(mut self, task: String, text: impl FnOnce() -> String) {
        self.subject.told = self.actor.tell(&self.subject, text);
        if let Some(told) = &mut self.subject.told {
            told.task = Some(task);
        }
        self.record();
    }

    /// Records the event for scripts and expectations, and leaves it out of the story.
    pub fn record(self) {
        let NewEvent { actor, name, subject } = self;
        actor.world.with_caller(subject.site, |state| {
            if state.is_live() {
                let kind = state.names.kind(actor.id, name);
                state.record(kind, subject);
            }
        });
    }
}
