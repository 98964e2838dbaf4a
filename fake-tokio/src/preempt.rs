//! Lets other tasks run just before a task takes a lock, as they could on another thread.
//!
//! A thread that is overtaken there stands still, but our task has to return `Pending`, and its other branches can see
//! that. So a task is not preempted while it is in a `join!`. If it goes on regardless, by dropping the lock's future,
//! finishing a `select!` or asking for another lock, no real run could have got there, and this one is abandoned.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;

use tokio::task::Id;
use winddown_harness::fake::{Site, World};
use winddown_harness::internal::OrderedTask;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Activity {
    Join,
    Preempted,
}

/// What a task is in the middle of. The test body has no id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    task: Option<Id>,
    activity: Activity,
}

thread_local! {
    static ENTRIES: RefCell<Vec<Entry>> = const { RefCell::new(Vec::new()) };
}

/// Keeps an entry for the current task until it is dropped.
#[derive(Debug)]
struct EntryGuard(Entry);

impl EntryGuard {
    fn new(activity: Activity) -> EntryGuard {
        let entry = Entry { task: tokio::task::try_id(), activity };
        ENTRIES.with_borrow_mut(|entries| entries.push(entry));
        EntryGuard(entry)
    }

    fn exists(activity: Activity) -> bool {
        let is_it = |entry: &Entry| entry.activity == activity && entry.task == tokio::task::try_id();
        ENTRIES.try_with(|entries| entries.borrow().iter().any(is_it)).unwrap_or(false)
    }
}

impl Drop for EntryGuard {
    fn drop(&mut self) {
        let _ = ENTRIES.try_with(|entries| {
            let mut entries = entries.borrow_mut();
            if let Some(index) = entries.iter().rposition(|entry| *entry == self.0) {
                entries.swap_remove(index);
            }
        });
    }
}

/// Lives for as long as a `join!` does.
#[derive(Debug)]
pub struct Joining(#[expect(dead_code, reason = "it is kept to be dropped")] Option<EntryGuard>);

impl Joining {
    /// Marks the current task, if it is in a run.
    pub fn begin() -> Joining {
        Joining(OrderedTask::current_actor().map(|_| EntryGuard::new(Activity::Join)))
    }
}

/// Lives for as long as a `select!` does, its handler included.
#[derive(Debug)]
pub struct Selecting;

impl Drop for Selecting {
    fn drop(&mut self) {
        if EntryGuard::exists(Activity::Preempted)
            && let Some(world) = World::try_current()
        {
            world.abandon();
        }
    }
}

/// Abandons its run if it is dropped before the task has resumed.
struct Preemption {
    world: Option<World>,
    _entry: EntryGuard,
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
    if EntryGuard::exists(Activity::Preempted) {
        return task.world().abandon();
    }
    if EntryGuard::exists(Activity::Join) {
        return;
    }
    let mut turn = task.turn("lock", Some(site)).saying("was overtaken just before this lock, and goes on now");
    let mut preemption = None;
    poll_fn(|cx| {
        let polled = Pin::new(&mut turn).poll(cx);
        if polled == Poll::Pending && preemption.is_none() {
            preemption =
                Some(Preemption { world: Some(task.world().clone()), _entry: EntryGuard::new(Activity::Preempted) });
        }
        polled
    })
    .await;
    if let Some(preemption) = &mut preemption {
        preemption.world = None;
    }
}
