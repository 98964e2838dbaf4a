//! Counts that must match.

use std::collections::BTreeMap;
use std::panic::Location;

use super::Item;
use crate::model::{Rule, Shared, Violation, listed};
use crate::world::{Actor, Stage, World};

/// Every item that is accepted must be completed, as many times, by the time the test body returns.
///
/// Its events are `name.accept` and `name.complete`. A search that never accepts an item fails as vacuous.
#[derive(Clone, Debug)]
pub struct Ledger {
    actor: Actor,
    entries: Shared<BTreeMap<Item, Entry>>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    number: u64,
    accepted: u32,
    completed: u32,
}

impl Ledger {
    /// An empty ledger in the current run.
    #[track_caller]
    pub fn new(name: &str) -> Ledger {
        let ledger = Ledger { actor: World::current().actor(name), entries: Shared::default() };
        ledger
            .actor
            .require("accept", || Violation::new(Rule::VACUOUS, format!("no run accepted anything into {name}")));
        let judged = ledger.clone();
        ledger.actor.world().on(Stage::Exit, move || judged.check());
        ledger
    }

    /// Records that the program has taken `item` on.
    #[track_caller]
    pub fn accept(&self, item: impl Into<Item>) {
        self.enter(item.into(), "accept", |entry| entry.accepted += 1);
    }

    /// Records that the program is done with `item`.
    #[track_caller]
    pub fn complete(&self, item: impl Into<Item>) {
        self.enter(item.into(), "complete", |entry| entry.completed += 1);
    }

    /// How many times items have been accepted.
    pub fn accepted(&self) -> usize {
        self.entries.lock().values().map(|entry| entry.accepted as usize).sum()
    }

    /// How many times items have been completed.
    pub fn completed(&self) -> usize {
        self.entries.lock().values().map(|entry| entry.completed as usize).sum()
    }

    /// Fails the run unless the two sides match now. The exit checks this anyway.
    pub fn check(&self) {
        let entries = self.entries.lock();
        let Some(first) = entries.values().find(|entry| entry.accepted != entry.completed) else { return };
        let clause = |what: &str, applies: fn(&Entry) -> bool| {
            let items = listed(entries.iter().filter(|(_, entry)| applies(entry)).map(|(item, _)| item), 6);
            (!items.is_empty()).then(|| format!("; {what}: {items}"))
        };
        let side = |times: fn(&Entry) -> u32| -> Vec<String> {
            entries.iter().flat_map(|(item, entry)| (0..times(entry)).map(move |_| item.to_string())).collect()
        };
        let (accepted, completed) = (side(|entry| entry.accepted), side(|entry| entry.completed));
        let clauses = [
            clause("not completed", |entry| entry.completed < entry.accepted),
            clause("completed too often", |entry| entry.completed > entry.accepted && entry.accepted > 0),
            clause("never accepted", |entry| entry.accepted == 0),
        ];
        let clauses: String = clauses.into_iter().flatten().collect();
        let message =
            format!("{} accepted {} and completed {}{clauses}", self.actor.name(), accepted.len(), completed.len());
        let violation =
            Violation::new(Rule::MISMATCH, message).diff(("accepted", &accepted), ("completed", &completed));
        self.actor.world().fail(violation.about(first.number));
    }

    #[track_caller]
    fn enter(&self, item: Item, verb: &'static str, update: fn(&mut Entry)) {
        let event = self.actor.event(verb).at(Location::caller());
        let live = self.actor.world().is_live();
        let mut entries = self.entries.lock();
        let next = entries.len() as u64;
        let number = entries.get(&item).map_or(next, |entry| entry.number);
        event.item(number).say(|| format!("{verb}s {item} in {}", self.actor.name()));
        if live {
            update(entries.entry(item).or_insert(Entry { number, ..Entry::default() }));
        }
    }
}
