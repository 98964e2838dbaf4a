//! `select-drops-work`: the losing arm of a `select!` owned a message.

use std::sync::Arc;

use bench_protocol::Twin;

use super::parts::{GRACE, Load, Service, Tally, in_order, ms, up_to};
use crate::sim;

const LOAD: Load = Load { count: 5, within: ms(1_000) };

async fn handle(tally: &Tally) {
    tally.accept();
    up_to("handler", ms(5)).await;
    tally.finish(1);
}

pub async fn run(twin: Twin) {
    let tally = Arc::new(Tally::default());
    let work = tally.clone();
    let mut events = LOAD.events();
    let service = Service::start(|mut stopped| async move {
        loop {
            match twin {
                Twin::Buggy => tokio::select! {
                    _ = &mut stopped => break,
                    () = in_order(events.next(), handle(&work)) => {}
                },
                Twin::Fixed => tokio::select! {
                    _ = &mut stopped => break,
                    () = events.next() => handle(&work).await,
                },
            }
        }
    });

    sim::stop_requested(LOAD).await;
    sim::stops_within(GRACE, service.stop()).await;
    tally.assert_settled();
}
