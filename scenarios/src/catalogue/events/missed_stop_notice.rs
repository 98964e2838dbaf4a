//! A worker takes care to create its `Notified` once, so that no notice is lost between two passes of its loop. But
//! `notify_waiters` reaches only those who wait already, and a stop that comes before the task's first poll is lost.

use std::pin::pin;
use std::sync::Arc;

use tokio::sync::Notify;
use winddown_fakes::Events;
use winddown_harness::{Ledger, Rule, shutdown_requested, stops_within};

use super::{Entry, GRACE, owed_events};

pub(super) const ENTRY: Entry = Entry {
    name: "missed-stop-notice",
    bug: "A one-off notification fires before the task first waits, so the stop hangs.",
    twins: &[
        buggy!(Rule::OVERRUN, test(Notify::notify_waiters)),
        // This one is latched: it leaves a permit for a task that has yet to wait.
        fixed!(test(Notify::notify_one)),
    ],
};

async fn work(mut events: Events<u32>, ledger: Ledger, stop: Arc<Notify>) {
    let mut stopped = pin!(stop.notified());
    loop {
        tokio::select! {
            biased;
            () = &mut stopped => return,
            Some(event) = events.recv() => ledger.complete(event),
        }
    }
}

async fn test(notify: fn(&Notify)) {
    let ((events, ledger), stop) = (owed_events(), Arc::new(Notify::new()));
    let worker = tokio::spawn(work(events.stream(), ledger, stop.clone()));

    shutdown_requested().await;
    notify(&stop);
    stops_within(GRACE, worker).await.unwrap();
}
