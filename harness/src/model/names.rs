//! Names become small numbers once per search, so that a run compares no strings.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Digest, Directive, EventRef, Script, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ActorId(pub(crate) u32);

/// One full name, such as `jobs.reply`. A step, its event and a choice may share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Kind(pub(crate) u32);

/// The choice that seeds tokio's own coins. Only the hooked level makes it.
pub(crate) const TOKIO_SEED: &str = "tokio.seed";

impl ActorId {
    pub(crate) const TEST: ActorId = ActorId(0);
    pub(crate) const STOP: ActorId = ActorId(1);
}

impl Kind {
    pub(crate) const START: Kind = Kind(0);
    pub(crate) const LISTEN: Kind = Kind(1);
    pub(crate) const RETURN: Kind = Kind(2);
    pub(crate) const SETTLED: Kind = Kind(3);
    pub(crate) const KILL: Kind = Kind(4);
    pub(crate) const STOP: Kind = Kind(5);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An occurrence of a kind. It stays meaningful when other parts of the run change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Key {
    pub(crate) kind: Kind,
    /// Counted from 1. In a directive, 0 stands for any occurrence.
    pub(crate) nth: u32,
}

impl Key {
    pub(crate) const STOP: Key = Key { kind: Kind::STOP, nth: 1 };

    pub(crate) fn any(self) -> Key {
        Key { nth: 0, ..self }
    }

    pub(crate) fn covers(self, other: Key) -> bool {
        self.kind.0 == other.kind.0 && (self.nth == 0 || self.nth == other.nth)
    }
}

/// A line of a script, with numbers for names.
pub(crate) type Op = Directive<Key>;

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct ActorName {
    name: Arc<str>,
    /// A cache, by the address of the event's name.
    #[cfg_attr(feature = "serde", serde(skip))]
    kinds: Vec<(&'static str, Kind)>,
}

/// A search and its runs share one table. Whoever adds a name gets a copy, in which the old numbers hold.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Names {
    actors: Vec<ActorName>,
    actor_ids: BTreeMap<Arc<str>, ActorId>,
    kinds: Vec<(Arc<str>, Digest)>,
    kind_ids: BTreeMap<Arc<str>, Kind>,
    /// The closest fit first.
    shapes: Vec<Shape>,
    /// The names that scripts spell out, which hold no id.
    spelled_out: Vec<String>,
}

impl Default for Names {
    fn default() -> Names {
        let (actors, actor_ids, kinds, kind_ids, shapes, spelled_out) = Default::default();
        let mut names = Names { actors, actor_ids, kinds, kind_ids, shapes, spelled_out };
        // In the order of the constants above.
        names.add_actor("test");
        names.add_actor("stop");
        for name in ["test.start", "test.listen", "test.return", "test.settled", "kill", "stop"] {
            names.add_kind(name);
        }
        names
    }
}

impl Names {
    pub(crate) fn actor(self: &mut Arc<Self>, name: &str) -> (ActorId, Arc<str>) {
        match self.actor_ids.get_key_value(name) {
            Some((name, id)) => (*id, name.clone()),
            None => (Arc::make_mut(self).add_actor(name), name.into()),
        }
    }

    fn add_actor(&mut self, name: &str) -> ActorId {
        let id = ActorId(self.actors.len() as u32);
        self.actors.push(ActorName { name: name.into(), kinds: Vec::new() });
        self.actor_ids.insert(name.into(), id);
        id
    }

    /// An empty `event` stands for the actor's bare name.
    pub(crate) fn kind(self: &mut Arc<Self>, actor: ActorId, event: &'static str) -> Kind {
        let entry = &self.actors[actor.0 as usize];
        // The hottest loop of a run, and users build it unoptimised: no iterator, no string comparison.
        let mut known = entry.kinds.as_slice();
        while let [(name, kind), rest @ ..] = known {
            if std::ptr::eq(*name, event) {
                return *kind;
            }
            known = rest;
        }
        let full = if event.is_empty() { entry.name.to_string() } else { format!("{}.{event}", entry.name) };
        let kind = self.kind_named(&full);
        Arc::make_mut(self).actors[actor.0 as usize].kinds.push((event, kind));
        kind
    }

    pub(crate) fn kind_named(self: &mut Arc<Self>, name: &str) -> Kind {
        self.kind_ids.get(name).copied().unwrap_or_else(|| Arc::make_mut(self).add_kind(name))
    }

    fn add_kind(&mut self, name: &str) -> Kind {
        let kind = Kind(self.kinds.len() as u32);
        self.kinds.push((name.into(), Digest::of(name)));
        self.kind_ids.insert(name.into(), kind);
        kind
    }

    pub(crate) fn kinds(&self) -> usize {
        self.kinds.len()
    }

    pub(crate) fn of_actor(&self, actor: ActorId) -> &str {
        &self.actors[actor.0 as usize].name
    }

    pub(crate) fn of(&self, kind: Kind) -> &str {
        &self.kinds[kind.index()].0
    }

    pub(crate) fn digest(&self, kind: Kind) -> u64 {
        self.kinds[kind.index()].1.0
    }

    /// Says whether it is new.
    pub(crate) fn add_shape(self: &mut Arc<Self>, shape: Shape) -> bool {
        let is_new = !self.shapes.contains(&shape);
        if is_new {
            let shapes = &mut Arc::make_mut(self).shapes;
            shapes.push(shape);
            shapes.sort_by_key(|shape| std::cmp::Reverse(shape.before.len() + shape.after.len()));
        }
        is_new
    }

    pub(crate) fn shape_of(&self, name: &str) -> Option<&Shape> {
        self.shapes.first()?;
        let spells_it =
            |line: &String| line.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        self.shapes.iter().find(|shape| shape.id_in(name).is_some()).filter(|_| !self.spelled_out.iter().any(spells_it))
    }

    /// A script that another process saved also tells which names hold ids.
    pub(crate) fn compile(self: &mut Arc<Self>, script: &Script) -> Vec<Op> {
        let mut key = |event: &EventRef| {
            Shape::marked_in(&event.name).for_each(|shape| _ = self.add_shape(shape));
            if !self.spelled_out.contains(&event.name) && !event.name.contains("<id") {
                Arc::make_mut(self).spelled_out.push(event.name.clone());
            }
            Key { kind: self.kind_named(&event.name), nth: event.nth.unwrap_or(0) }
        };
        script.directives().iter().map(|directive| directive.map(&mut key)).collect()
    }

    pub(crate) fn directive(&self, op: &Op) -> Directive {
        op.map(|key| EventRef { name: self.of(key.kind).to_string(), nth: (key.nth > 0).then_some(key.nth) })
    }
}
