//! A server counts its handlers, and waits for zero before it returns. Each handler raises the count itself, so
//! between the spawn and the handler's first poll the count is too low, and a stop that lands there sees zero.

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use winddown_fakes::Events;
use winddown_harness::{Ledger, Rule, Window, delay, run_and_stop};

use super::{Entry, GRACE, owed_events};

pub(super) const ENTRY: Entry = Entry {
    name: "counted-after-spawn",
    bug: "The in-flight count rises in the task's first poll, so a stop just after the spawn sees zero.",
    twins: &[buggy!(Rule::MISMATCH, test(spawn_buggy)), fixed!(test(spawn_fixed))],
};

type Count = watch::Sender<usize>;

fn spawn_buggy(in_flight: Count, event: u32, ledger: Ledger) {
    tokio::spawn(async move {
        in_flight.send_modify(|count| *count += 1);
        handle(event, ledger).await;
        in_flight.send_modify(|count| *count -= 1);
    });
}

fn spawn_fixed(in_flight: Count, event: u32, ledger: Ledger) {
    in_flight.send_modify(|count| *count += 1);
    tokio::spawn(async move {
        handle(event, ledger).await;
        in_flight.send_modify(|count| *count -= 1);
    });
}

async fn handle(event: u32, ledger: Ledger) {
    delay("handler", Window::millis(1, 1000)).await;
    ledger.complete(event);
}

async fn serve(mut events: Events<u32>, ledger: Ledger, stop: &CancellationToken, spawn: fn(Count, u32, Ledger)) {
    let (in_flight, mut count) = watch::channel(0);
    loop {
        tokio::select! {
            biased;
            () = stop.cancelled() => break,
            Some(event) = events.recv() => spawn(in_flight.clone(), event, ledger.clone()),
        }
    }
    count.wait_for(|count| *count == 0).await.unwrap();
}

async fn test(spawn: fn(Count, u32, Ledger)) {
    let ((events, ledger), stop) = (owed_events(), CancellationToken::new());
    run_and_stop(serve(events.stream(), ledger, &stop, spawn), || stop.cancel(), GRACE).await;
}
