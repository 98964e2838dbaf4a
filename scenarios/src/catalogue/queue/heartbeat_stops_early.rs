//! A long job keeps its message hidden by renewing the visibility timeout. The renewal listens to the stop token like
//! every other background task, while the job is drained. The message reappears, and another worker runs it too.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use winddown_broker::{Client, Queue, Receipt, rules};
use winddown_harness::{Work, stops_within};

use super::{Entry, next_message, run_worker};

pub(super) const ENTRY: Entry = Entry {
    name: "heartbeat-stops-early",
    bug: "Lease renewal ends at the stop request while the job goes on, so a second worker runs it too.",
    twins: &[buggy!(rules::HANDLED_TWICE, test(Renewal::UntilTheStop)), fixed!(test(Renewal::UntilTheJobEnds))],
};

/// How long a job's lease is renewed.
#[derive(Clone, Copy, PartialEq)]
enum Renewal {
    UntilTheStop,
    UntilTheJobEnds,
}

const LEASE: Duration = Duration::from_secs(30);
const JOB: Duration = Duration::from_secs(90);
const GRACE: Duration = Duration::from_secs(120);

async fn worker(twin: Renewal, client: Client, work: Work, stop: CancellationToken) {
    while let Some(message) = next_message(&client, &stop).await {
        let renewal = match twin {
            Renewal::UntilTheStop => stop.child_token(),
            Renewal::UntilTheJobEnds => CancellationToken::new(),
        };
        let heartbeat = renewal.clone().run_until_cancelled_owned(renew(client.clone(), message.receipt()));
        tokio::spawn(heartbeat);
        if work.run(&message).await.is_ok() {
            let _ = client.delete(&message).await;
        }
        renewal.cancel();
    }
}

async fn renew(client: Client, receipt: Receipt) {
    loop {
        tokio::time::sleep(LEASE / 3).await;
        let _ = client.change_visibility(receipt, LEASE).await;
    }
}

async fn test(twin: Renewal) {
    let jobs = Queue::new("jobs").visibility_timeout(LEASE);
    jobs.send("render video");
    let (work, stop_other) = (jobs.work().takes(JOB), CancellationToken::new());
    let other = tokio::spawn(worker(twin, jobs.client(), work.clone(), stop_other.clone()));

    run_worker(GRACE, |stop| worker(twin, jobs.client(), work, stop)).await;
    stop_other.cancel();
    stops_within(GRACE, other).await.expect("the other worker does not panic");
}
