//! Gives a name that holds a random id, such as `jobs-8f3a`, one that is the same in every run: `jobs-<id>`.
//!
//! Without this, no run could be aimed at an event of another, and no failure could be replayed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use crate::digest::Digest;

/// A name is taken to hold an id once this many runs have each had a new one of its shape, and none has come again.
const SIGHTINGS: usize = 4;

/// The text around an id, up to the dot that begins the name of an event.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Shape {
    before: String,
    after: String,
}

impl Shape {
    /// The whole words that two names share at either end.
    fn of(one: &str, other: &str) -> Option<Shape> {
        let is_gap = |c: char| !c.is_alphanumeric();
        let shared = |words: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
            words.take_while(|(a, b)| a == b).map(|(word, _)| word.len()).sum()
        };
        let start = shared(&mut one.split_inclusive(is_gap).zip(other.split_inclusive(is_gap)));
        let (rest, other_rest) = (one[start..].split('.').next()?, other[start..].split('.').next()?);
        let ends = rest.match_indices(is_gap).map(|(index, _)| &rest[index..]);
        let after = ends.into_iter().find(|end| other_rest.ends_with(end)).unwrap_or_default();
        let shape = Shape { before: one[..start].into(), after: after.into() };
        (shape.id_in(one)? != shape.id_in(other)?).then_some(shape)
    }

    fn id_in<'a>(&self, name: &'a str) -> Option<&'a str> {
        let id = name.strip_prefix(&self.before)?.split('.').next()?.strip_suffix(&self.after)?;
        let (has_digit, is_long) = (id.bytes().any(|byte| byte.is_ascii_digit()), id.len() >= 6);
        let is_id =
            if self.before.is_empty() && self.after.is_empty() { has_digit && is_long } else { has_digit || is_long };
        (is_id && !id.contains([' ', '<'])).then_some(id)
    }
}

#[derive(Default)]
pub(crate) struct Ids {
    /// Each with the ids that this run has had, in order.
    shapes: Vec<(Shape, Vec<String>)>,
    /// The names that scripts spell out.
    literal: Vec<String>,
    sightings: BTreeMap<Shape, Vec<String>>,
    /// The names that more than one run has had.
    recurring: BTreeSet<String>,
    pub(super) run: u64,
    /// The names that no earlier run had: those of the last run with any, by its choices, and those of this one.
    new_before: BTreeMap<Digest, Vec<String>>,
    new: Vec<String>,
}

impl Ids {
    /// How many shapes are known. What a search has planned before that changed is aimed at names that are gone.
    pub(crate) fn known(&self) -> usize {
        self.shapes.len()
    }

    /// Ends a run that made these `choices`. A name that comes of another choice is no accident.
    pub(crate) fn end_run(&mut self, choices: impl FnOnce() -> Digest) {
        self.run += 1;
        for (_, ids) in &mut self.shapes {
            ids.clear();
        }
        if self.new.is_empty() {
            return;
        }
        let before = self.new_before.entry(choices()).or_default();
        // Names from another path of the program may be new too, so the lists need not line up.
        let pairs = self.new.iter().take(64).flat_map(|name| before.iter().take(64).map(move |old| (name, old)));
        let shapes: BTreeMap<Shape, &String> =
            pairs.filter_map(|(name, old)| Some((Shape::of(name, old)?, old))).collect();
        let mut sure = Vec::new();
        for (shape, name) in shapes {
            let sightings = self.sightings.entry(shape.clone()).or_default();
            sightings.push(name.clone());
            sightings.retain(|name| !self.recurring.contains(name));
            sure.extend((sightings.len() >= SIGHTINGS).then_some(shape));
        }
        *before = std::mem::take(&mut self.new);
        sure.into_iter().for_each(|shape| self.adopt(shape));
    }

    pub(super) fn note_new(&mut self, name: &str) {
        self.new.push(name.to_owned());
    }

    pub(super) fn note_recurring(&mut self, name: &str) {
        self.recurring.insert(name.to_owned());
    }

    /// A script that was saved by another process tells which names hold ids.
    pub(super) fn learn_from_script(&mut self, name: &str) {
        let marked = name.split_once("<id").and_then(|(before, rest)| Some((before, rest.split_once('>')?.1)));
        match marked {
            Some((before, rest)) => {
                self.adopt(Shape { before: before.into(), after: rest.split('.').next().unwrap_or_default().into() });
            }
            None if self.literal.iter().any(|known| known == name) => {}
            None => self.literal.push(name.to_owned()),
        }
    }

    /// The name that stands for this one, if it holds an id.
    pub(super) fn steady(&mut self, name: &str) -> Option<String> {
        let (id, (shape, ids)) = self.shapes.iter_mut().find_map(|known| Some((known.0.id_in(name)?, known)))?;
        let spells_it =
            |line: &String| line.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        if self.literal.iter().any(spells_it) {
            return None;
        }
        let index = ids.iter().position(|known| known == id).unwrap_or_else(|| {
            ids.push(id.to_owned());
            ids.len() - 1
        });
        let number = if index == 0 { String::new() } else { (index + 1).to_string() };
        Some(format!("{}<id{number}>{}", shape.before, &name[shape.before.len() + id.len()..]))
    }

    /// The text without this run's ids, so that every run says the same.
    pub(super) fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let names = self.shapes.iter().flat_map(|(shape, ids)| ids.iter().map(move |id| (&shape.before, id)));
        names.fold(text.into(), |text, (before, id)| {
            text.replace(&format!("{before}{id}"), &format!("{before}<id>")).into()
        })
    }

    fn adopt(&mut self, shape: Shape) {
        if self.shapes.iter().all(|(known, _)| *known != shape) {
            self.shapes.push((shape, Vec::new()));
            // The closest fit first.
            self.shapes.sort_by_key(|(shape, _)| std::cmp::Reverse(shape.before.len() + shape.after.len()));
        }
    }
}
