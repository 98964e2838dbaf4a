//! Lets other tasks run just before a task takes a lock, as they could on another thread.
//!
//! A thread that is overtaken there stands still, but our task has to return `Pending`, and its other branches can see
//! that. So a task is not preempted while it is in a `join!`. If it goes on regardless, by dropping the lock's future,
//! finishing a `select!` or asking for another lock, no real run could have got there, and this one is abandoned.

use std::cell::RefCell;
use std::future::{Future, poll_fn};
use std::pin::Pin;
use std::task::Poll;

use tokio::task::Id;
use winddown_harness::fake::{OrderedTask, Site, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Doing {
    Join,
    Preempted,
}

/// What a task is in the middle of. The test body has no id.
type Entry = (Option<Id>, Doing);

thread_local! {
    static ENTRIES: RefCell<Vec<Entry>> = const { RefCell::new(Vec::new()) };
}

/// Keeps an entry for the current task until it is dropped.
#[derive(Debug)]
struct Marked(Option<Id>, Doing);

impl Marked {
    fn new(doing: Doing) -> Marked {
        let task = tokio::task::try_id();
        ENTRIES.with_borrow_mut(|entries| entries.push((task, doing)));
        Marked(task, doing)
    }

    fn exists(doing: Doing) -> bool {
        let has = |entries: &Vec<Entry>| !entries.is_empty() && entries.contains(&(tokio::task::try_id(), doing));
        ENTRIES.try_with(|entries| has(&entries.borrow())).unwrap_or(false)
    }
}

impl Drop for Marked {
    fn drop(&mut self) {
        let _ = ENTRIES.try_with(|entries| {
            let mut entries = entries.borrow_mut();
            if let Some(index) = entries.iter().rposition(|entry| *entry == (self.0, self.1)) {
                entries.swap_remove(index);
            }
        });
    }
}

/// Lives for as long as a `join!` does.
#[derive(Debug)]
pub struct Joining(#[expect(dead_code, reason = "it is kept to be dropped")] Option<Marked>);

impl Joining {
    /// Marks the current task, if it is in a run.
    pub fn begin() -> Joining {
        Joining(OrderedTask::current_actor().map(|_| Marked::new(Doing::Join)))
    }
}

/// Lives for as long as a `select!` does, its handler included.
#[derive(Debug)]
pub struct Selecting;

impl Drop for Selecting {
    fn drop(&mut self) {
        if Marked::exists(Doing::Preempted)
            && let Some(world) = World::try_current()
        {
            world.abandon();
        }
    }
}

/// Abandons its run if it is dropped before the task has resumed.
struct Preemption {
    world: Option<World>,
    _marked: Marked,
}

impl Drop for Preemption {
    fn drop(&mut self) {
        if let Some(world) = &self.world {
            world.abandon();
        }
    }
}

/// Ready at once, unless the search preempts the task here.
pub(crate) async fn before_lock(site: Site) {
    let Some(task) = OrderedTask::current_actor() else { return };
    if Marked::exists(Doing::Preempted) {
        return task.world().abandon();
    }
    if Marked::exists(Doing::Join) {
        return;
    }
    let mut turn = task.turn("lock", Some(site)).saying("was overtaken just before this lock, and goes on now");
    let mut preemption = None;
    poll_fn(|cx| {
        let polled = Pin::new(&mut turn).poll(cx);
        if polled == Poll::Pending && preemption.is_none() {
            preemption = Some(Preemption { world: Some(task.world().clone()), _marked: Marked::new(Doing::Preempted) });
        }
        polled
    })
    .await;
    if let Some(preemption) = &mut preemption {
        preemption.world = None;
    }
}
