//! `snapshot-drain`: the stop awaits one snapshot of a list that is still growing.

use std::sync::{Arc, Mutex};

use bench_protocol::Twin;

use super::parts::{GRACE, Load, Service, Tally, in_order, ms, up_to};
use crate::sim;

const LOAD: Load = Load { count: 10, within: ms(10_000) };

pub async fn run(twin: Twin) {
    let tally = Arc::new(Tally::default());
    let tasks = Arc::new(Mutex::new(Vec::new()));
    let listener = Service::listen(LOAD, {
        let (tally, tasks) = (tally.clone(), tasks.clone());
        move || {
            tally.accept();
            let tally = tally.clone();
            let task = sim::spawn(async move {
                up_to("handler", ms(200)).await;
                tally.finish(1);
            });
            tasks.lock().unwrap().push(task);
        }
    });
    let drain = async {
        let snapshot = std::mem::take(&mut *tasks.lock().unwrap());
        for task in snapshot {
            task.await.unwrap();
        }
    };

    sim::stop_requested(LOAD).await;
    match twin {
        Twin::Buggy => sim::stops_within(GRACE, in_order(drain, listener.stop())).await,
        Twin::Fixed => sim::stops_within(GRACE, in_order(listener.stop(), drain)).await,
    }
    tally.assert_settled();
}
