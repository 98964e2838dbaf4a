//! Tasks whose order the search decides, because the tokio drop-in has wrapped them.

use std::future::Future;
use std::pin::Pin;
use std::task::Context;

use super::waits::{self, Poller, Whereabouts};
use super::{holds, tasks};
use crate::model::Site;
use crate::world::{Actor, Turn};

/// The search's grip on one task. A wrapped future passes each of its polls through [`OrderedTask::poll`].
#[derive(Debug)]
pub struct OrderedTask {
    index: usize,
    actor: Actor,
    site: Site,
    turn: Option<Turn>,
    started: bool,
}

impl OrderedTask {
    /// Lists a task that is about to be spawned at `site`. Gives `None` on a thread that hosts no run.
    pub fn new<F>(site: Site) -> Option<OrderedTask> {
        OrderedTask::named(site, std::any::type_name::<F>())
    }

    fn named(site: Site, future: &str) -> Option<OrderedTask> {
        tasks::with(|tasks| {
            tasks.world.control_task_order();
            let index = tasks.add(site, future);
            OrderedTask { index, actor: tasks.actor(index), site, turn: None, started: false }
        })
    }

    /// The actor of the task or test body that is running. Gives `None` on a thread that hosts no run.
    pub fn current_actor() -> Option<Actor> {
        tasks::with(|tasks| {
            tasks.world.control_task_order();
            match tokio::task::try_id().map(|id| tasks.index_of(id)) {
                Some(Some(index)) => tasks.actor(index),
                Some(None) => tasks.world.actor("task"),
                None => tasks.world.actor("test"),
            }
        })
    }

    /// Calls `poll` once the search gives the task its turn.
    pub fn poll(&mut self, cx: &mut Context<'_>, poll: Poller<'_>) {
        if !std::mem::replace(&mut self.started, true) {
            self.start(cx);
        }
        if waits::is_inquiring() {
            return self.answer(poll);
        }
        let turn = self.turn.get_or_insert_with(|| self.actor.turn("turn", Some(self.site)));
        if Pin::new(turn).poll(cx).is_pending() {
            return;
        }
        self.turn = None;
        if !cfg!(tokio_unstable) {
            holds::before_poll(|tasks| tasks.world.is(self.actor.world()).then_some(self.index));
        }
        poll(cx);
    }

    fn start(&self, cx: &Context<'_>) {
        self.with_tasks(|tasks| {
            if let Some(id) = tokio::task::try_id() {
                tasks.identify(self.index, id);
            }
            if tasks.world.is_narrated() {
                tasks.records[self.index].whereabouts = Whereabouts::Reachable(cx.waker().clone());
            }
        });
    }

    /// The run is over, and its report wants to know where this task waits.
    fn answer(&self, poll: Poller<'_>) {
        if self.with_tasks(|tasks| matches!(tasks.records[self.index].whereabouts, Whereabouts::Asked)) != Some(true) {
            return;
        }
        self.with_tasks(|tasks| tasks.records[self.index].whereabouts = Whereabouts::Unknown);
        let waits = waits::spy_on(poll);
        self.with_tasks(|tasks| tasks.records[self.index].whereabouts = Whereabouts::Seen(waits));
    }

    /// A task may have been sent to a runtime that outlives its run.
    fn with_tasks<R>(&self, act: impl FnOnce(&mut tasks::Tasks) -> R) -> Option<R> {
        tasks::with(|tasks| tasks.world.is(self.actor.world()).then(|| act(tasks)))?
    }
}

impl Drop for OrderedTask {
    fn drop(&mut self) {
        self.with_tasks(|tasks| tasks.records[self.index].alive = false);
    }
}
