//! No use after close, and no close during use.

use std::fmt;
use std::panic::Location;

use crate::model::{Rule, Shared, Site, source_line};
use crate::world::{Actor, InFlight, World};

/// Fails the run if something is used once its close has begun, or closed while a use is under way.
///
/// Its events are `name.use` and `name.close`. Tasks that outlive the test body are held to it too.
#[derive(Clone, Debug)]
pub struct CloseCheck {
    actor: Actor,
    state: Shared<Uses>,
}

#[derive(Default)]
struct Uses {
    closed_at: Option<Site>,
    under_way: Vec<Site>,
    on_close: Vec<Box<dyn FnOnce() + Send>>,
}

impl fmt::Debug for Uses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Uses").field("closed_at", &self.closed_at).field("under_way", &self.under_way).finish()
    }
}

impl CloseCheck {
    /// A check on something called `name`, which is open.
    #[track_caller]
    pub fn new(name: &str) -> CloseCheck {
        CloseCheck::of(World::current().actor(name))
    }

    /// A check on a fake, whose events it shares.
    pub fn of(actor: Actor) -> CloseCheck {
        actor.world().watch_leftovers();
        CloseCheck { actor, state: Shared::default() }
    }

    /// Records a use that takes no time.
    #[track_caller]
    pub fn touch(&self) {
        self.touch_at("uses", Location::caller());
    }

    /// Records a use that lasts until the guard is dropped.
    #[track_caller]
    pub fn begin(&self) -> InUse {
        self.begin_at("starts to use", Location::caller())
    }

    /// Records that the close begins. Later closes change nothing.
    #[track_caller]
    pub fn close(&self) {
        self.close_at(Location::caller());
    }

    /// Whether the close has begun.
    pub fn is_closed(&self) -> bool {
        self.state.lock().closed_at.is_some()
    }

    /// Calls `hook` when the close begins, or now if it has.
    pub fn on_close(&self, hook: impl FnOnce() + Send + 'static) {
        if self.is_closed() { hook() } else { self.state.lock().on_close.push(Box::new(hook)) }
    }

    /// [`CloseCheck::touch`] for a fake, which knows the user's line and has a `verb` for the story.
    pub fn touch_at(&self, verb: &str, site: Site) {
        let name = self.actor.name();
        self.actor.event("use").at(site).say(|| format!("{verb} {name}"));
        let closed_at = self.state.lock().closed_at;
        if let Some(closed) = closed_at {
            let message =
                format!("{name} is used at {}, after its close at {}", source_line(site), source_line(closed));
            self.actor.fail(Rule::USE_AFTER_CLOSE, message);
        }
    }

    /// [`CloseCheck::begin`] for a fake.
    pub fn begin_at(&self, verb: &str, site: Site) -> InUse {
        self.touch_at(verb, site);
        self.state.lock().under_way.push(site);
        InUse { state: self.state.clone(), site, in_flight: self.actor.in_flight("use", Some(site)) }
    }

    /// [`CloseCheck::close`] for a fake.
    pub fn close_at(&self, site: Site) {
        let name = self.actor.name();
        self.actor.event("close").at(site).say(|| format!("closes {name}"));
        if !self.actor.world().is_live() {
            return;
        }
        let mut state = self.state.lock();
        state.closed_at.get_or_insert(site);
        if let Some(&used) = state.under_way.first() {
            let message = format!(
                "{name} is closed at {}, while its use at {} is under way",
                source_line(site),
                source_line(used)
            );
            self.actor.fail(Rule::CLOSE_DURING_USE, message);
        }
        let hooks = std::mem::take(&mut state.on_close);
        drop(state);
        hooks.into_iter().for_each(|hook| hook());
    }
}

impl AsRef<CloseCheck> for CloseCheck {
    fn as_ref(&self) -> &CloseCheck {
        self
    }
}

/// A use that is under way. See [`CloseCheck::begin`].
#[must_use = "the use ends when this is dropped"]
#[derive(Debug)]
pub struct InUse {
    state: Shared<Uses>,
    site: Site,
    in_flight: InFlight,
}

impl Drop for InUse {
    fn drop(&mut self) {
        self.in_flight.world.yield_point();
        let under_way = &mut self.state.lock().under_way;
        if let Some(index) = under_way.iter().rposition(|site| std::ptr::eq(*site, self.site)) {
            under_way.swap_remove(index);
        }
    }
}
