//! Waiting for the pending poll is the only way to strand nothing. But an empty poll lasts 20 seconds, and this
//! platform kills after 10. The fix waits as long as it can afford, then aborts and accepts a redelivery.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use winddown_broker::{Client, Queue};
use winddown_harness::{Rule, Work};

use super::{Entry, handle, run_worker};

pub(super) const ENTRY: Entry = Entry {
    name: "poll-outlives-grace",
    bug: "The stop awaits a 20 s long poll inside a 10 s grace period.",
    twins: &[buggy!(Rule::OVERRUN, test(Wait::Unbounded)), fixed!(test(Wait::Bounded))],
};

/// How long the stop waits for a pending poll.
#[derive(Clone, Copy, PartialEq)]
enum Wait {
    Unbounded,
    Bounded,
}

const GRACE: Duration = Duration::from_secs(10);

async fn worker(twin: Wait, client: Client, work: Work, stop: CancellationToken) {
    while !stop.is_cancelled() {
        let out_of_time = async {
            stop.cancelled().await;
            tokio::time::sleep(GRACE / 2).await;
        };
        let reply = tokio::select! {
            biased;
            reply = client.receive() => reply,
            () = out_of_time, if twin == Wait::Bounded => return,
        };
        if let Ok(Some(message)) = reply {
            handle(client.clone(), work.clone(), message).await;
        }
    }
}

async fn test(twin: Wait) {
    let jobs = Queue::new("jobs");
    jobs.send("resize photo");
    run_worker(GRACE, |stop| worker(twin, jobs.client(), jobs.work(), stop)).await;
}
