//! The stop ends intake properly, and returns while a handler is still running. The process exits under it, and its
//! message stays hidden. A test that stops the worker in mid-job finds this, and never reaches `late-reply`.

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_broker::{Client, Queue, rules};
use winddown_harness::Work;

use super::{Entry, GRACE, handle, next_message, run_worker};

pub(super) const ENTRY: Entry = Entry {
    name: "handler-cut-off",
    bug: "The stop returns while a handler is running.",
    twins: &[buggy!(rules::STRANDED, test(Handlers::Forgotten)), fixed!(test(Handlers::Drained))],
};

/// What the stop does about running handlers.
#[derive(Clone, Copy, PartialEq)]
enum Handlers {
    Forgotten,
    Drained,
}

async fn worker(twin: Handlers, client: Client, work: Work, stop: CancellationToken) {
    let handlers = TaskTracker::new();
    while let Some(message) = next_message(&client, &stop).await {
        handlers.spawn(handle(client.clone(), work.clone(), message));
    }
    handlers.close();
    if twin == Handlers::Drained {
        handlers.wait().await;
    }
}

async fn test(twin: Handlers) {
    let jobs = Queue::new("jobs");
    jobs.send("resize photo");
    run_worker(GRACE, |stop| worker(twin, jobs.client(), jobs.work(), stop)).await;
}
