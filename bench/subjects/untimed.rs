//! `counted-after-spawn`, with no timers: the count rises in a task's first poll, so a stop
//! can see zero.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use bench_protocol::Twin;
use tokio::sync::{Notify, mpsc};

use super::parts::{GRACE, Load, Tally};
use crate::sim;

const LOAD: Load = Load { count: 2, within: Duration::ZERO };

#[derive(Default)]
struct Pool {
    in_flight: AtomicUsize,
    idle: Notify,
    tally: Tally,
}

fn submit(pool: Arc<Pool>, twin: Twin) {
    pool.tally.accept();
    if twin == Twin::Fixed {
        pool.in_flight.fetch_add(1, SeqCst);
    }
    sim::spawn(async move {
        if twin == Twin::Buggy {
            pool.in_flight.fetch_add(1, SeqCst);
        }
        tokio::task::yield_now().await;
        pool.tally.finish(1);
        if pool.in_flight.fetch_sub(1, SeqCst) == 1 {
            pool.idle.notify_one();
        }
    });
}

pub async fn run(twin: Twin) {
    let pool = Arc::new(Pool::default());
    let (jobs, mut inbox) = mpsc::unbounded_channel();
    let intake = sim::spawn({
        let pool = pool.clone();
        async move {
            while inbox.recv().await.is_some() {
                submit(pool.clone(), twin);
            }
        }
    });
    (0..LOAD.count).for_each(|job| jobs.send(job).unwrap());

    sim::stop_requested(LOAD).await;
    sim::stops_within(GRACE, async {
        drop(jobs);
        intake.await.unwrap();
        while pool.in_flight.load(SeqCst) > 0 {
            pool.idle.notified().await;
        }
    })
    .await;
    pool.tally.assert_settled();
}
