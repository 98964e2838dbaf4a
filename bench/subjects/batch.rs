//! `batch-not-flushed`: an item is accepted while the last flush is being written.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bench_protocol::Twin;

use super::parts::{GRACE, Load, Service, Tally, in_order, ms, up_to};
use crate::sim;

const LOAD: Load = Load { count: 10, within: ms(10_000) };

#[derive(Default)]
struct Batch {
    items: AtomicUsize,
    tally: Tally,
}

impl Batch {
    fn push(&self) {
        self.tally.accept();
        self.items.fetch_add(1, SeqCst);
    }

    async fn flush(&self) {
        let items = self.items.swap(0, SeqCst);
        if items > 0 {
            up_to("flush", ms(5)).await;
            self.tally.finish(items);
        }
    }
}

pub async fn run(twin: Twin) {
    let batch = Arc::new(Batch::default());
    let (filled, flushed) = (batch.clone(), batch.clone());
    let intake = Service::listen(LOAD, move || filled.push());
    let flusher = Service::start(|mut stopped| async move {
        while sim::timeout(ms(1_000), &mut stopped).await.is_none() {
            flushed.flush().await;
        }
        flushed.flush().await;
    });

    sim::stop_requested(LOAD).await;
    let (first, second) = match twin {
        Twin::Buggy => (flusher, intake),
        Twin::Fixed => (intake, flusher),
    };
    sim::stops_within(GRACE, in_order(first.stop(), second.stop())).await;
    batch.tally.assert_settled();
}
