//! A source as an emitter, with callbacks that can be detached.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};
use std::panic::Location;
use std::sync::Arc;

use super::source::Source;
use super::timetable::Cause;
use winddown_harness::fake::{Actor, Shared};

impl<T: Debug + Send + 'static> Source<T> {
    /// Calls `listener` with each event as it fires, between two polls of the program. It may spawn tasks.
    ///
    /// It stays attached until [`ListenerHandle::detach`], even if the handle is dropped.
    #[track_caller]
    pub fn listen(&self, listener: impl FnMut(&T) + Send + 'static) -> ListenerHandle {
        self.actor.event("listen").at(Location::caller()).say(|| format!("listens to {}", self.actor.name()));
        let id = self.actor.world().is_live().then(|| self.listeners.add(listener));
        self.open(Cause::Time);
        let listeners = self.listeners.clone();
        ListenerHandle {
            actor: self.actor.clone(),
            remove: Arc::new(move || id.is_some_and(|id| listeners.remove(id))),
        }
    }
}

/// The handle of a callback. See [`Source::listen`].
#[derive(Clone)]
pub struct ListenerHandle {
    actor: Actor,
    remove: Arc<dyn Fn() -> bool + Send + Sync>,
}

impl ListenerHandle {
    /// Takes the callback off and drops it. It is never called again, even for an event that is firing now.
    #[track_caller]
    pub fn detach(&self) {
        if (self.remove)() {
            self.actor.event("detach").at(Location::caller()).say(|| format!("detaches from {}", self.actor.name()));
        }
    }
}

impl Debug for ListenerHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ListenerHandle").field(&self.actor.name()).finish()
    }
}

type Callback<T> = Shared<Box<dyn FnMut(&T) + Send>>;

/// A callback runs and is dropped with the list unlocked, since it may attach or detach any of them.
pub(super) struct Listeners<T>(Shared<Attached<T>>);

struct Attached<T> {
    last_id: u64,
    callbacks: BTreeMap<u64, Callback<T>>,
}

impl<T> Listeners<T> {
    pub(super) fn new() -> Self {
        Listeners(Shared::new(Attached { last_id: 0, callbacks: BTreeMap::new() }))
    }

    pub(super) fn add(&self, callback: impl FnMut(&T) + Send + 'static) -> u64 {
        let Attached { last_id, callbacks } = &mut *self.0.lock();
        *last_id += 1;
        callbacks.insert(*last_id, Shared::new(Box::new(callback)));
        *last_id
    }

    fn remove(&self, id: u64) -> bool {
        let removed = self.0.lock().callbacks.remove(&id);
        removed.is_some()
    }

    pub(super) fn take(&self) -> Self {
        let callbacks = std::mem::take(&mut self.0.lock().callbacks);
        Listeners(Shared::new(Attached { last_id: 0, callbacks }))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.lock().callbacks.is_empty()
    }

    /// Calls, in the order in which they were added, those that are there now and still there at their turn.
    pub(super) fn call(&self, event: &T) {
        let (mut from, last) = (0, self.0.lock().last_id);
        loop {
            let next = self.0.lock().callbacks.range(from..).next().map(|(id, callback)| (*id, callback.clone()));
            let Some((id, callback)) = next.filter(|(id, _)| *id <= last) else { return };
            callback.lock()(event);
            from = id + 1;
        }
    }
}

impl<T> Clone for Listeners<T> {
    fn clone(&self) -> Self {
        Listeners(self.0.clone())
    }
}
