//! Queue workers.

mod abandoned_poll;
mod ack_after_close;
mod cancelled_work_acked;
mod handler_cut_off;
mod heartbeat_stops_early;
mod late_reply;
mod log;
mod offset_ahead_of_work;
mod poll_outlives_grace;
mod receive_after_stop;

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use winddown_broker::{Client, Message};
use winddown_harness::{Work, run_and_stop};

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[
    late_reply::ENTRY,
    handler_cut_off::ENTRY,
    receive_after_stop::ENTRY,
    poll_outlives_grace::ENTRY,
    abandoned_poll::ENTRY,
    ack_after_close::ENTRY,
    cancelled_work_acked::ENTRY,
    heartbeat_stops_early::ENTRY,
    offset_ahead_of_work::ENTRY,
];

/// Long enough for a long poll and a job.
const GRACE: Duration = Duration::from_secs(30);

/// The handler of every worker whose bug lies elsewhere.
async fn handle(client: Client, work: Work, message: Message) {
    if work.run(&message).await.is_ok() {
        let _ = client.delete(&message).await;
    }
}

/// The next message, or `None` once `stop` fires. It aborts the receive that is pending then.
async fn next_message(client: &Client, stop: &CancellationToken) -> Option<Message> {
    loop {
        if let Ok(Some(message)) = stop.run_until_cancelled(client.receive()).await? {
            return Some(message);
        }
    }
}

/// Runs a worker, cancels its token at the stop request, and gives it `grace` to return.
#[track_caller]
fn run_worker<F: Future<Output = ()>>(
    grace: Duration,
    worker: impl FnOnce(CancellationToken) -> F,
) -> impl Future<Output = ()> {
    let stop = CancellationToken::new();
    run_and_stop(worker(stop.clone()), move || stop.cancel(), grace)
}
