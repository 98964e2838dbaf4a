//! Handlers hand their receipts to one task that deletes them. The stop closes that task's channel together with the
//! intake, and then drains the handlers. Their work finishes, their acknowledgements go nowhere, and it all runs again.

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_broker::{Client, Queue, Receipt, rules};
use winddown_harness::Work;

use super::{Entry, GRACE, next_message, run_worker};

pub(super) const ENTRY: Entry = Entry {
    name: "ack-after-close",
    bug: "Finished work is acknowledged through a channel that the stop has closed.",
    twins: &[buggy!(rules::NOT_ACKNOWLEDGED, test(Close::BeforeTheDrain)), fixed!(test(Close::AfterTheDrain))],
};

/// When the stop closes the channel of acknowledgements.
#[derive(Clone, Copy, PartialEq)]
enum Close {
    BeforeTheDrain,
    AfterTheDrain,
}

async fn worker(twin: Close, client: Client, work: Work, stop: CancellationToken) {
    let (acks, receipts) = mpsc::unbounded_channel();
    let (close, handlers) = (CancellationToken::new(), TaskTracker::new());
    let acknowledger = tokio::spawn(acknowledge(client.clone(), receipts, close.clone()));
    while let Some(message) = next_message(&client, &stop).await {
        let (work, acks) = (work.clone(), acks.clone());
        handlers.spawn(async move {
            if work.run(&message).await.is_ok() {
                let _ = acks.send(message.receipt());
            }
        });
    }
    if twin == Close::BeforeTheDrain {
        close.cancel();
    }
    handlers.close();
    handlers.wait().await;
    close.cancel();
    let _ = acknowledger.await;
}

async fn acknowledge(client: Client, mut receipts: mpsc::UnboundedReceiver<Receipt>, close: CancellationToken) {
    while let Some(Some(receipt)) = close.run_until_cancelled(receipts.recv()).await {
        let _ = client.delete(receipt).await;
    }
    receipts.close();
    while let Some(receipt) = receipts.recv().await {
        let _ = client.delete(receipt).await;
    }
}

async fn test(twin: Close) {
    let jobs = Queue::new("jobs");
    jobs.send("resize photo");
    run_worker(GRACE, |stop| worker(twin, jobs.client(), jobs.work(), stop)).await;
}
