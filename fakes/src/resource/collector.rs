//! A report or archive that is finalized once.

use std::panic::Location;

use winddown_harness::fake::{Actor, Shared, Site, Stage, World, source_line};
use winddown_harness::{Item, Ledger, Rule};

/// Collects one artifact for each accepted event, and is finalized exactly once.
///
/// The run fails if the two differ at that point, if anything is accepted or added later, or if the test body
/// returns first. Its events are `name.accept`, `name.complete` (an artifact is added) and `name.finalize`.
#[derive(Clone, Debug)]
pub struct Collector {
    actor: Actor,
    ledger: Ledger,
    state: Shared<Collection>,
}

#[derive(Debug, Default)]
struct Collection {
    artifacts: Vec<Item>,
    finalized_at: Option<Site>,
}

impl Collector {
    /// An empty collector in the current run.
    #[track_caller]
    pub fn new(name: &str) -> Collector {
        let world = World::current();
        let collector = Collector { actor: world.actor(name), ledger: Ledger::new(name), state: Shared::default() };
        let Collector { actor, state, .. } = collector.clone();
        world.watch_leftovers();
        world.on(Stage::Exit, move || {
            if state.lock().finalized_at.is_none() {
                actor.fail(Rule::NOT_ONCE, format!("{} was never finalized", actor.name()));
            }
        });
        collector
    }

    /// Records that the program has taken the event `item` on, and so owes its artifact.
    #[track_caller]
    pub fn accept(&self, item: impl Into<Item>) {
        let item = item.into();
        self.ledger.accept(item.clone());
        self.refuse_if_final(&item, "accepted into");
    }

    /// Adds the artifact of `item`.
    #[track_caller]
    pub fn add(&self, item: impl Into<Item>) {
        let item = item.into();
        self.ledger.complete(item.clone());
        self.refuse_if_final(&item, "added to");
        if self.actor.world().is_live() {
            self.state.lock().artifacts.push(item);
        }
    }

    /// Makes the collection final, and gives its artifacts in the order in which they were added.
    #[track_caller]
    pub fn finalize(&self) -> Vec<Item> {
        let (name, site) = (self.actor.name(), Location::caller());
        self.actor.event("finalize").at(site).say(|| format!("finalizes {name}"));
        let mut state = self.state.lock();
        if let Some(first) = state.finalized_at {
            let message =
                format!("{name} is finalized at {}, and was already at {}", source_line(site), source_line(first));
            self.actor.fail(Rule::NOT_ONCE, message);
        } else if self.actor.world().is_live() {
            state.finalized_at = Some(site);
            self.ledger.check();
        }
        state.artifacts.clone()
    }

    /// Whether it has been finalized.
    pub fn is_finalized(&self) -> bool {
        self.state.lock().finalized_at.is_some()
    }

    #[track_caller]
    fn refuse_if_final(&self, item: &Item, verb: &str) {
        if let Some(finalized) = self.state.lock().finalized_at {
            let (name, here, there) = (self.actor.name(), source_line(Location::caller()), source_line(finalized));
            let message = format!("{item} is {verb} {name} at {here}, after it was finalized at {there}");
            self.actor.fail(Rule::ADDED_AFTER_FINALIZE, message);
        }
    }
}
