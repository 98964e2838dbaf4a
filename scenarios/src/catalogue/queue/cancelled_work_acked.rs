//! The stop cancels the handler, which returns like any other, and the loop deletes the message as it always does.
//! The job is neither done nor in the queue, and nothing has reported an error.

use tokio_util::sync::CancellationToken;
use winddown_broker::{Client, Queue, rules};
use winddown_harness::Work;

use super::{Entry, GRACE, next_message, run_worker};

pub(super) const ENTRY: Entry = Entry {
    name: "cancelled-work-acked",
    bug: "The stop cancels a handler, and its message is deleted anyway.",
    twins: &[buggy!(rules::LOST, test(Delete::UnlessFailed)), fixed!(test(Delete::OnSuccess))],
};

/// When the worker deletes a message.
#[derive(Clone, Copy, PartialEq)]
enum Delete {
    UnlessFailed,
    OnSuccess,
}

async fn worker(twin: Delete, client: Client, work: Work, stop: CancellationToken) {
    while let Some(message) = next_message(&client, &stop).await {
        let outcome = stop.run_until_cancelled(work.run(&message)).await;
        let done = match twin {
            Delete::UnlessFailed => !matches!(outcome, Some(Err(_))),
            Delete::OnSuccess => matches!(outcome, Some(Ok(()))),
        };
        let _ = if done { client.delete(&message) } else { client.release(&message) }.await;
    }
}

async fn test(twin: Delete) {
    let jobs = Queue::new("jobs");
    jobs.send("resize photo");
    run_worker(GRACE, |stop| worker(twin, jobs.client(), jobs.work(), stop)).await;
}
