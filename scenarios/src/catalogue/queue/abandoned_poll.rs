//! `select!` drops the receive, which ends only the client's side of it. The broker's side may have taken a message
//! already, or live on and take one later. The defaults count that as a decision; this test asks for more.

use tokio_util::sync::CancellationToken;
use winddown_broker::{Client, Queue, rules};
use winddown_harness::Work;

use super::{Entry, GRACE, handle, run_worker};

pub(super) const ENTRY: Entry = Entry {
    name: "abandoned-poll",
    bug: "A dropped receive lives on in the broker, and hides a message that is wanted promptly.",
    twins: &[buggy!(rules::SLOW_REDELIVERY, test(Receive::Dropped)), fixed!(test(Receive::Awaited))],
};

/// What the stop does to a pending receive.
#[derive(Clone, Copy, PartialEq)]
enum Receive {
    Dropped,
    Awaited,
}

async fn worker(twin: Receive, client: Client, work: Work, stop: CancellationToken) {
    while !stop.is_cancelled() {
        let reply = tokio::select! {
            biased;
            () = stop.cancelled(), if twin == Receive::Dropped => return,
            reply = client.receive() => reply,
        };
        match reply {
            Ok(Some(message)) if stop.is_cancelled() => drop(client.release(&message).await),
            Ok(Some(message)) => handle(client.clone(), work.clone(), message).await,
            Ok(None) | Err(_) => {}
        }
    }
}

async fn test(twin: Receive) {
    let jobs = Queue::new("jobs");
    jobs.expect_prompt_redelivery();
    jobs.send("resize photo");
    run_worker(GRACE, |stop| worker(twin, jobs.client(), jobs.work(), stop)).await;
}
