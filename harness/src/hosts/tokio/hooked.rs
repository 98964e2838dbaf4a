//! The hooked level: what tokio lets us see and seed under `--cfg tokio_unstable`.

use tokio::runtime::{Builder, RngSeed, TaskMeta};

use super::{holds, sentinel, tasks};
use crate::world::Driver;

pub(super) fn install(builder: &mut Builder, driver: &Driver) {
    builder
        .rng_seed(RngSeed::from_bytes(&driver.tokio_seed().to_le_bytes()))
        .on_task_spawn(spawned)
        .on_task_terminate(ended)
        .on_before_task_poll(|task| holds::before_poll(|tasks| tasks.index_of(task.id())));
}

fn spawned(task: &TaskMeta<'_>) {
    let site = task.spawned_at();
    if site.file() == sentinel::FILE {
        return;
    }
    tasks::with(|tasks| {
        // The drop-in lists a task just before it spawns it.
        let listed = tasks.records.last().is_some_and(|last| last.id.is_none() && last.site == site);
        let index = if listed { tasks.records.len() - 1 } else { tasks.add(site, "") };
        tasks.identify(index, task.id());
    });
}

fn ended(task: &TaskMeta<'_>) {
    tasks::with(|tasks| {
        if let Some(index) = tasks.index_of(task.id()) {
            tasks.records[index].alive = false;
        }
    });
}
