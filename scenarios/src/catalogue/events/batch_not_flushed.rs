//! An exporter gathers events into a batch, and writes it every second and once more when it stops. That last write
//! takes time, and an event accepted meanwhile goes into a batch that nobody will write.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use winddown_fakes::{ListenerHandle, Resource, Source};
use winddown_harness::{Ledger, Rule, run_and_stop};

use super::{Entry, GRACE, owed_events};

pub(super) const ENTRY: Entry = Entry {
    name: "batch-not-flushed",
    bug: "An event is accepted while the last flush is being written, and stays in the batch.",
    twins: &[buggy!(Rule::MISMATCH, test(Exporter::finish_buggy)), fixed!(test(Exporter::finish_fixed))],
};

struct Exporter {
    batch: Arc<Mutex<Vec<u32>>>,
    listener: ListenerHandle,
    store: Resource,
    ledger: Ledger,
}

impl Exporter {
    fn new(events: &Source<u32>, store: Resource, ledger: Ledger) -> Exporter {
        let batch = Arc::new(Mutex::new(Vec::new()));
        let filled = batch.clone();
        let listener = events.listen(move |event| filled.lock().unwrap().push(*event));
        Exporter { batch, listener, store, ledger }
    }

    async fn run(self, stop: &CancellationToken, finish: impl AsyncFnOnce(Exporter)) {
        while stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await.is_some() {
            self.flush().await;
        }
        finish(self).await;
    }

    async fn flush(&self) {
        let batch = std::mem::take(&mut *self.batch.lock().unwrap());
        if !batch.is_empty() {
            self.store.run("write batch").await;
            batch.into_iter().for_each(|event| self.ledger.complete(event));
        }
    }

    async fn finish_buggy(self) {
        self.flush().await;
        self.listener.detach();
    }

    async fn finish_fixed(self) {
        self.listener.detach();
        self.flush().await;
    }
}

async fn test(finish: impl AsyncFnOnce(Exporter)) {
    let ((events, ledger), stop) = (owed_events(), CancellationToken::new());
    let exporter = Exporter::new(&events, Resource::new("store"), ledger);
    run_and_stop(exporter.run(&stop, finish), || stop.cancel(), GRACE).await;
}
