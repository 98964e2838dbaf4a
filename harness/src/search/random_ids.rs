//! Finds the names that hold a random id: those of which each run has a new one, under the same choices.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{ActorId, Digest, Names, Recording, Shape};

/// A shape holds an id once this many runs have each had a new name of it, and none has come again.
const SIGHTINGS: usize = 4;
/// How many of a run's new names are compared.
const COMPARED: usize = 64;

#[derive(Default)]
pub(super) struct IdFinder {
    pub(super) has_found: bool,
    /// By actor, whether more than one run has had it.
    recurs: Vec<bool>,
    /// By its choices, the new actors of the last run that had any.
    new_before: BTreeMap<Digest, Vec<ActorId>>,
    sightings: BTreeMap<Shape, Vec<ActorId>>,
}

impl IdFinder {
    pub(super) fn learn(&mut self, run: &Recording, names: &mut Arc<Names>) {
        let (known, mut new) = (self.recurs.len(), Vec::new());
        for &actor in &run.actors {
            match actor.0 as usize {
                old if old < known => self.recurs[old] = true,
                first if first >= self.recurs.len() => {
                    self.recurs.resize(first + 1, false);
                    new.extend((new.len() < COMPARED).then_some(actor));
                }
                _ => {}
            }
        }
        if new.is_empty() {
            return;
        }
        let chosen = run.choices.iter().filter(|made| made.taken > 0 && !made.is_fixed);
        let choices = chosen.fold(Digest::EMPTY, |all, made| all.with(made.key.kind.0 as u64).with(made.taken as u64));
        let before = self.new_before.insert(choices, new.clone()).unwrap_or_default();
        // Names from another path of the program may be new too, so the lists need not line up.
        let pairs = new.iter().flat_map(|new| before.iter().map(move |old| (*new, *old)));
        let shape = |(new, old)| Some((Shape::of(run.names.of_actor(new), run.names.of_actor(old))?, old));
        for (shape, actor) in pairs.filter_map(shape).collect::<BTreeMap<Shape, ActorId>>() {
            let sightings = self.sightings.entry(shape.clone()).or_default();
            sightings.push(actor);
            sightings.retain(|actor| !self.recurs[actor.0 as usize]);
            self.has_found |= sightings.len() >= SIGHTINGS && names.add_shape(shape);
        }
    }
}
