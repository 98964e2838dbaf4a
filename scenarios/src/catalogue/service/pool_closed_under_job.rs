//! The workers and the database each register a hook for the same phase, so the order of registration decides which
//! goes first. It works until someone reorders two imports. Then the pool closes under a job, whose next query fails.
//! The fix drains the workers in an earlier phase.

use std::pin::Pin;

use tokio_util::sync::CancellationToken;
use winddown_fakes::platform::Platform;
use winddown_fakes::{Resource, phase};
use winddown_harness::Rule;

use super::{Entry, SECOND, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "pool-closed-under-job",
    bug: "The workers and the database close in one phase, so in some orders a job queries a closed pool.",
    twins: &[buggy!(Rule::USE_AFTER_CLOSE, test(Phase::Shutdown)), fixed!(test(Phase::BeforeShutdown))],
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    BeforeShutdown,
    Shutdown,
}

type Hook = Pin<Box<dyn Future<Output = ()>>>;

async fn worker(database: Resource, stop: CancellationToken) {
    while stop.run_until_cancelled(tokio::time::sleep(10 * SECOND)).await.is_some() {
        database.run("begin").await;
        database.run("commit").await;
    }
}

async fn main(drains_in: Phase, database: Resource) {
    let (mut sigterm, stop) = (sigterm(), CancellationToken::new());
    let worker = tokio::spawn(worker(database.clone(), stop.clone()));
    let drain = async move {
        stop.cancel();
        worker.await.unwrap();
    };
    let modules: [(Phase, Hook); 2] = [
        (drains_in, Box::pin(phase::hook("workers", drain))),
        (Phase::Shutdown, Box::pin(phase::hook("database", database.close()))),
    ];
    let mut hooks = phase::any_order("shutdown", modules);
    hooks.sort_by_key(|(phase, _)| *phase);

    sigterm.recv().await;
    for (_, hook) in hooks {
        hook.await;
    }
}

async fn test(twin: Phase) {
    let database = Resource::new("pool").close_waits().must_close();
    Platform::kubernetes().run(main(twin, database)).await;
}
