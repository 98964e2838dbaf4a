//! A source as an emitter, with callbacks that can be detached.

use std::fmt::{self, Debug};
use std::panic::Location;
use std::sync::Arc;

use winddown_harness::fake::{Actor, Shared};

use super::source::{Source, SourceState};
use super::timetable::Cause;

impl<T: Debug + Send + 'static> Source<T> {
    /// Calls `listener` with each event as it fires, between two polls of the program. It may spawn tasks.
    ///
    /// It stays attached until [`ListenerHandle::detach`], even if the handle is dropped.
    #[track_caller]
    pub fn listen(&self, listener: impl FnMut(&T) + Send + 'static) -> ListenerHandle {
        self.actor.event("listen").at(Location::caller()).say(|| format!("listens to {}", self.actor.name()));
        let id = self.actor.world().is_live().then(|| {
            let SourceState { listeners, last_listener, .. } = &mut *self.state.lock();
            *last_listener += 1;
            listeners.insert(*last_listener, Shared::new(Box::new(listener)));
            *last_listener
        });
        self.open(Cause::Time);
        let state = self.state.clone();
        let remove = Arc::new(move || id.and_then(|id| state.lock().listeners.remove(&id)).is_some());
        ListenerHandle { actor: self.actor.clone(), remove }
    }

    /// Calls, in the order in which they were added, those that are there now and still there at their turn.
    pub(super) fn call_listeners(&self, event: &T) {
        let ids: Vec<u64> = self.state.lock().listeners.keys().copied().collect();
        for listener in ids.iter().filter_map(|id| self.state.lock().listeners.get(id).cloned()) {
            listener.lock()(event);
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
