//! A forwarder races "take an event and send it on" against the stop. When the stop wins, `select!` drops the other
//! future, and with it the event that it had taken.

use tokio_util::sync::CancellationToken;
use winddown_fakes::{Events, Resource};
use winddown_harness::{Ledger, Rule, run_and_stop};

use super::{Entry, GRACE, owed_events};

pub(super) const ENTRY: Entry = Entry {
    name: "select-drops-work",
    bug: "The `select!` arm that loses to the stop owned an event.",
    twins: &[buggy!(Rule::MISMATCH, test(Forwarder::run_buggy)), fixed!(test(Forwarder::run_fixed))],
};

struct Forwarder {
    upstream: Resource,
    ledger: Ledger,
    stop: CancellationToken,
}

impl Forwarder {
    async fn forward(&self, event: u32) {
        self.upstream.run("send").await;
        self.ledger.complete(event);
    }

    async fn forward_next(&self, events: &mut Events<u32>) -> Option<()> {
        self.forward(events.recv().await?).await;
        Some(())
    }

    async fn run_buggy(self, mut events: Events<u32>) {
        loop {
            tokio::select! {
                biased;
                () = self.stop.cancelled() => return,
                Some(()) = self.forward_next(&mut events) => {}
            }
        }
    }

    /// Only the wait races the stop. The event is handled once the race is over.
    async fn run_fixed(self, mut events: Events<u32>) {
        loop {
            tokio::select! {
                biased;
                () = self.stop.cancelled() => return,
                Some(event) = events.recv() => self.forward(event).await,
            }
        }
    }
}

async fn test(run: impl AsyncFnOnce(Forwarder, Events<u32>)) {
    let ((events, ledger), stop) = (owed_events(), CancellationToken::new());
    let forwarder = Forwarder { upstream: Resource::new("upstream"), ledger, stop: stop.clone() };
    run_and_stop(run(forwarder, events.stream()), || stop.cancel(), GRACE).await;
}
