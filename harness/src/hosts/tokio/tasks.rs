//! The tasks of the run that this thread hosts, and their names.
//!
//! tokio's hooks and the drop-in tell us where a task was spawned. Any other task is known only by a number.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use tokio::task::Id;

use super::waits::Whereabouts;
use crate::model::Site;
use crate::world::{Actor, World};

/// This many tasks from one place have an actor each. The rest share one, so that a crowd does not thin the search.
const OWN_ACTORS: u32 = 8;

thread_local! {
    static IN_TEST_BODY: Cell<bool> = const { Cell::new(false) };
    static TASKS: RefCell<Option<Tasks>> = const { RefCell::new(None) };
}

/// A place that has spawned tasks.
struct Origin {
    site: Site,
    /// What scripts call its first task. It holds no line number, so that a saved ordering survives an edit.
    label: String,
    spawned: u32,
}

/// A task whose spawn site is known.
pub(super) struct Record {
    pub(super) site: Site,
    pub(super) id: Option<Id>,
    pub(super) alive: bool,
    /// Polls for which it is still to be held.
    pub(super) held_for: u8,
    pub(super) whereabouts: Whereabouts,
    origin: usize,
    /// Which of its origin's tasks it is, from 1.
    ordinal: u32,
    actor: Option<Actor>,
}

pub(super) struct Tasks {
    pub(super) world: World,
    pub(super) records: Vec<Record>,
    /// The test has allowed holds through tokio's budget.
    pub(super) may_hold: bool,
    origins: Vec<Origin>,
    by_id: HashMap<Id, usize>,
    /// Numbered as they first appear, since tokio's ids differ from run to run.
    unlisted: HashMap<Id, usize>,
}

/// Keeps a list of tasks until [`end`].
pub(super) fn begin(world: &World) {
    let (records, origins, by_id, unlisted) = Default::default();
    TASKS.set(Some(Tasks { world: world.clone(), records, may_hold: false, origins, by_id, unlisted }));
}

pub(super) fn end() {
    IN_TEST_BODY.set(false);
    drop(TASKS.take());
}

/// Gives `None` on a thread that hosts no run. `act` must not run the program's code, nor narrate.
pub(super) fn with<R>(act: impl FnOnce(&mut Tasks) -> R) -> Option<R> {
    TASKS.try_with(|tasks| tasks.try_borrow_mut().ok()?.as_mut().map(act)).ok()?
}

impl Tasks {
    /// Lists a new task, and gives its index. `future` is the name of its type, if that is known.
    pub(super) fn add(&mut self, site: Site, future: &str) -> usize {
        let known = self.origins.iter().position(|known| std::ptr::eq(known.site, site));
        let known = known.or_else(|| self.origins.iter().position(|known| known.site == site));
        let origin = known.unwrap_or_else(|| self.add_origin(site, future));
        self.origins[origin].spawned += 1;
        let (ordinal, whereabouts) = (self.origins[origin].spawned, Whereabouts::default());
        self.records.push(Record {
            site,
            id: None,
            alive: true,
            held_for: 0,
            whereabouts,
            origin,
            ordinal,
            actor: None,
        });
        self.records.len() - 1
    }

    fn add_origin(&mut self, site: Site, future: &str) -> usize {
        let base = function_of(future).unwrap_or_else(|| file_name(site).trim_end_matches(".rs"));
        let (mut label, mut rivals) = (format!("task:{base}"), 1);
        while self.origins.iter().any(|known| known.label == label) {
            rivals += 1;
            label = format!("task:{base}-{rivals}");
        }
        self.origins.push(Origin { site, label, spawned: 0 });
        self.origins.len() - 1
    }

    pub(super) fn identify(&mut self, index: usize, id: Id) {
        if self.records[index].id.replace(id).is_none() {
            self.by_id.insert(id, index);
        }
    }

    pub(super) fn index_of(&self, id: Id) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    /// The actor that takes this task's turns and tosses its coins.
    pub(super) fn actor(&mut self, index: usize) -> Actor {
        let Record { origin, ordinal, actor, .. } = &mut self.records[index];
        let label = &self.origins[*origin].label;
        let actor = actor.get_or_insert_with(|| match *ordinal {
            1 => self.world.actor(label),
            2..=OWN_ACTORS => self.world.actor(&format!("{label}/{ordinal}")),
            _ => self.world.actor(&format!("{label}/rest")),
        });
        actor.clone()
    }

    /// What the story calls this task.
    pub(super) fn name(&self, index: usize) -> String {
        let Record { site, ordinal, .. } = self.records[index];
        let name = format!("{}:{}", file_name(site), site.line());
        if ordinal == 1 { name } else { format!("{name}/{ordinal}") }
    }
}

fn file_name(site: Site) -> &'static str {
    site.file().rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The function that holds the async block, or the async function, in the name of a future's type.
fn function_of(future: &str) -> Option<&str> {
    let (path, _) = future.split_once("::{{closure}}")?;
    let mut depth = 0;
    let without_generics = path.trim_end_matches(|c| {
        depth += (c == '>') as i32;
        let inside = depth > 0;
        depth -= (c == '<') as i32;
        inside
    });
    without_generics.rsplit("::").next().filter(|name| !name.is_empty())
}

pub(in crate::hosts) fn set_in_test_body(inside: bool) {
    IN_TEST_BODY.set(inside);
}

pub(super) fn in_test_body() -> bool {
    IN_TEST_BODY.get()
}

pub(super) fn current_name() -> Option<String> {
    let Some(id) = tokio::task::try_id() else { return in_test_body().then(|| "test".into()) };
    let name = with(|tasks| match tasks.index_of(id) {
        Some(index) => tasks.name(index),
        None => {
            let next = tasks.unlisted.len() + 1;
            format!("task {}", tasks.unlisted.entry(id).or_insert(next))
        }
    });
    Some(name.unwrap_or_else(|| "blocking task".into()))
}

#[cfg(test)]
mod tests {
    use super::function_of;

    #[test]
    fn a_future_is_known_by_the_function_that_holds_it() {
        assert_eq!(function_of("app::Worker<u8>::start::{{closure}}::{{closure}}"), Some("start"));
        assert_eq!(function_of("app::pump<alloc::vec::Vec<u8>>::{{closure}}"), Some("pump"));
        assert_eq!(function_of("tracing::Instrumented<app::pump::{{closure}}>"), Some("pump"));
        assert_eq!(function_of("core::pin::Pin<Box<dyn Future<Output = ()>>>"), None);
    }
}
