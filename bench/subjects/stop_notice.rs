//! `missed-stop-notice`: a one-off notification fires before the task first waits.

use std::pin::pin;
use std::sync::Arc;

use bench_protocol::Twin;
use tokio::sync::Notify;

use super::parts::{GRACE, Load, ms};
use crate::sim;

const LOAD: Load = Load { count: 3, within: ms(1_000) };

pub async fn run(twin: Twin) {
    let stop = Arc::new(Notify::new());
    let mut events = LOAD.events();
    let task = sim::spawn({
        let stop = stop.clone();
        async move {
            let mut stopped = pin!(stop.notified());
            loop {
                tokio::select! {
                    () = &mut stopped => break,
                    () = events.next() => bench_protocol::count_handled(1),
                }
            }
        }
    });

    sim::stop_requested(LOAD).await;
    match twin {
        Twin::Buggy => stop.notify_waiters(),
        Twin::Fixed => stop.notify_one(),
    }
    sim::stops_within(GRACE, task).await.unwrap();
}
