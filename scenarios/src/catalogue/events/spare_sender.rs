//! A writer task ends when its channel closes, and the channel closes when the last sender is gone. The stop detaches
//! the listener, which owns one sender, and forgets the clone that the service keeps for itself.

use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinHandle;
use winddown_fakes::{ListenerHandle, Resource, Source};
use winddown_harness::{Ledger, Rule, shutdown_requested, stops_within};

use super::{Entry, GRACE, owed_events};

pub(super) const ENTRY: Entry = Entry {
    name: "spare-sender",
    bug: "A kept clone of the sender holds the channel open, so the join never returns.",
    twins: &[buggy!(Rule::OVERRUN, test(AuditLog::stop_buggy)), fixed!(test(AuditLog::stop_fixed))],
};

struct AuditLog {
    sender: UnboundedSender<u32>,
    listener: ListenerHandle,
    writer: JoinHandle<()>,
}

impl AuditLog {
    fn start(events: &Source<u32>, file: Resource, ledger: Ledger) -> AuditLog {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let writer = tokio::spawn(async move {
            while let Some(event) = receiver.recv().await {
                file.run("append").await;
                ledger.complete(event);
            }
        });
        let forward = sender.clone();
        AuditLog { sender, listener: events.listen(move |event| forward.send(*event).unwrap()), writer }
    }

    async fn stop_buggy(self) {
        self.listener.detach();
        self.writer.await.unwrap();
    }

    async fn stop_fixed(self) {
        self.listener.detach();
        drop(self.sender);
        self.writer.await.unwrap();
    }
}

async fn test(stop: impl AsyncFnOnce(AuditLog)) {
    let (events, ledger) = owed_events();
    let log = AuditLog::start(&events, Resource::new("file"), ledger);

    shutdown_requested().await;
    stops_within(GRACE, stop(log)).await;
}
