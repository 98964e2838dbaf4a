//! The pump looks at the flag, and then waits for a free slot. A stop that lands during that wait goes unseen, so the
//! pump takes on a new message while it should be draining.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_broker::{Client, Queue, rules};
use winddown_harness::{Work, run_and_stop};

use super::{Entry, GRACE, handle};

pub(super) const ENTRY: Entry = Entry {
    name: "receive-after-stop",
    bug: "The pump starts another receive after the stop flag is set.",
    twins: &[buggy!(rules::LATE_RECEIVE, test(Check::BeforeTheSlot)), fixed!(test(Check::BeforeTheReceive))],
};

/// Where the pump last looks at the flag.
#[derive(Clone, Copy, PartialEq)]
enum Check {
    BeforeTheSlot,
    BeforeTheReceive,
}

async fn worker(twin: Check, client: Client, work: Work, stop: CancellationToken) {
    let (slots, handlers) = (Arc::new(Semaphore::new(1)), TaskTracker::new());
    while !stop.is_cancelled() {
        let slot = slots.clone().acquire_owned().await;
        if twin == Check::BeforeTheReceive && stop.is_cancelled() {
            break;
        }
        if let Ok(Some(message)) = client.receive().await {
            let handler = handle(client.clone(), work.clone(), message);
            handlers.spawn(async move {
                handler.await;
                drop(slot);
            });
        }
    }
    handlers.close();
    handlers.wait().await;
}

async fn test(twin: Check) {
    let (jobs, stop) = (Queue::new("jobs"), CancellationToken::new());
    jobs.send("resize photo");
    let trigger = || {
        stop.cancel();
        jobs.expect_no_more_receives();
    };
    run_and_stop(worker(twin, jobs.client(), jobs.work(), stop.clone()), trigger, GRACE).await;
}
