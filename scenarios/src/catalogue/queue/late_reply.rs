//! The stop sets a flag and waits for the handlers, and none is running. But a long poll is still pending. When it
//! returns, the pump sees the flag and ignores the reply, or the process is gone by then. The broker has hidden the
//! message already, so it waits out its visibility timeout, and no log says why.

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_broker::{Client, Queue, rules};
use winddown_harness::{Work, shutdown_requested, stops_within};

use super::{Entry, GRACE, handle};

pub(super) const ENTRY: Entry = Entry {
    name: "late-reply",
    bug: "The stop waits for the handlers only, so a pending long poll takes a message that nobody handles.",
    twins: &[
        buggy!(rules::STRANDED, test(Pump::Forgotten)),
        fixed!(test(Pump::Awaited)),
        fixed!(test(Pump::Aborted)).named("fixed-by-abort"),
    ],
};

/// What the stop does about the pump.
#[derive(Clone, Copy, PartialEq)]
enum Pump {
    Forgotten,
    Awaited,
    Aborted,
}

struct Worker {
    twin: Pump,
    stop: CancellationToken,
    pump: JoinHandle<()>,
    handlers: TaskTracker,
}

impl Worker {
    fn start(twin: Pump, client: Client, work: Work) -> Worker {
        let (stop, handlers) = (CancellationToken::new(), TaskTracker::new());
        let pump = tokio::spawn(pump(twin, client, work, stop.clone(), handlers.clone()));
        Worker { twin, stop, pump, handlers }
    }

    async fn shutdown(self) {
        self.stop.cancel();
        if self.twin == Pump::Aborted {
            self.pump.abort();
        }
        if self.twin != Pump::Forgotten {
            let _ = self.pump.await;
        }
        self.handlers.close();
        self.handlers.wait().await;
    }
}

async fn pump(twin: Pump, client: Client, work: Work, stop: CancellationToken, handlers: TaskTracker) {
    while !stop.is_cancelled() {
        let Ok(Some(message)) = client.receive().await else { continue };
        if !stop.is_cancelled() {
            handlers.spawn(handle(client.clone(), work.clone(), message));
        } else if twin == Pump::Awaited {
            let _ = client.release(&message).await;
        }
    }
}

async fn test(twin: Pump) {
    let jobs = Queue::new("jobs");
    jobs.send("resize photo");
    let worker = Worker::start(twin, jobs.client(), jobs.work());

    shutdown_requested().await;
    stops_within(GRACE, worker.shutdown()).await;
}
