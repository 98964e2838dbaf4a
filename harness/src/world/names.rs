//! Names become small numbers once per search, so that a run compares no strings.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::ids::Ids;
use crate::digest::Digest;
use crate::script::{Directive, EventRef, Script};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ActorId(pub(crate) u32);

/// One full name, such as `jobs.reply`. A step, its event and a choice may share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind(pub(crate) u32);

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

pub(crate) type Op = Directive<Key>;

struct ActorName {
    name: Arc<str>,
    kinds: Vec<(&'static str, Kind)>,
    /// The one run that has had it so far.
    only_in: Option<u64>,
}

pub(crate) struct Names {
    actors: Vec<ActorName>,
    actor_ids: BTreeMap<Arc<str>, ActorId>,
    kinds: Vec<(Arc<str>, Digest)>,
    kind_ids: BTreeMap<Arc<str>, Kind>,
    pub(crate) ids: Ids,
}

impl Names {
    pub(crate) fn new() -> Names {
        let mut names = Names {
            actors: Vec::new(),
            actor_ids: BTreeMap::new(),
            kinds: Vec::new(),
            kind_ids: BTreeMap::new(),
            ids: Ids::default(),
        };
        // In the order of the constants above.
        names.actor("test");
        names.actor("stop");
        for name in ["test.start", "test.listen", "test.return", "test.settled", "kill", "stop"] {
            names.kind_named(name);
        }
        names
    }

    pub(crate) fn actor(&mut self, name: &str) -> (ActorId, Arc<str>) {
        if self.ids.known() > 0
            && let Some(steady) = self.ids.steady(name)
        {
            return (self.actor(&steady).0, name.into());
        }
        if let Some((name, id)) = self.actor_ids.get_key_value(name) {
            let only_in = &mut self.actors[id.0 as usize].only_in;
            if let Some(run) = *only_in
                && run != self.ids.run
            {
                *only_in = None;
                self.ids.note_recurring(name);
            }
            return (*id, name.clone());
        }
        self.ids.note_new(name);
        let (id, name) = (ActorId(self.actors.len() as u32), Arc::<str>::from(name));
        self.actors.push(ActorName { name: name.clone(), kinds: Vec::new(), only_in: Some(self.ids.run) });
        self.actor_ids.insert(name.clone(), id);
        (id, name)
    }

    /// An empty `event` stands for the actor's bare name.
    pub(crate) fn kind(&mut self, actor: ActorId, event: &'static str) -> Kind {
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
        self.actors[actor.0 as usize].kinds.push((event, kind));
        kind
    }

    pub(crate) fn kind_named(&mut self, name: &str) -> Kind {
        if let Some(kind) = self.kind_ids.get(name) {
            return *kind;
        }
        let (kind, name) = (Kind(self.kinds.len() as u32), Arc::<str>::from(name));
        self.kinds.push((name.clone(), Digest::of(&name)));
        self.kind_ids.insert(name, kind);
        kind
    }

    pub(crate) fn of_actor(&self, actor: ActorId) -> &str {
        &self.actors[actor.0 as usize].name
    }

    pub(crate) fn of(&self, kind: Kind) -> &Arc<str> {
        &self.kinds[kind.index()].0
    }

    pub(crate) fn digest(&self, kind: Kind) -> u64 {
        self.kinds[kind.index()].1.0
    }

    pub(crate) fn compile(&mut self, script: &Script) -> Vec<Op> {
        let mut key = |event: &EventRef| {
            self.ids.learn_from_script(&event.name);
            Key { kind: self.kind_named(&event.name), nth: event.nth.unwrap_or(0) }
        };
        script.directives().iter().map(|directive| directive.map(&mut key)).collect()
    }

    pub(crate) fn directive(&self, op: &Op) -> Directive {
        op.map(|key| EventRef { name: self.of(key.kind).to_string(), nth: (key.nth > 0).then_some(key.nth) })
    }
}
