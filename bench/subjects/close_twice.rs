//! `close-twice`: a peer's hang-up starts a close, and the stop's own close returns early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use bench_protocol::Twin;
use tokio::sync::Mutex;

use super::parts::{GRACE, Load, Tally, ms, up_to};
use crate::sim;

const HANG_UP: Load = Load { count: 1, within: ms(10_000) };

#[derive(Default)]
struct Connection {
    closed: AtomicBool,
    closing: Mutex<()>,
    unsent: Tally,
}

impl Connection {
    async fn close(&self, twin: Twin) {
        let _turn = match twin {
            Twin::Buggy => None,
            Twin::Fixed => Some(self.closing.lock().await),
        };
        if !self.closed.swap(true, SeqCst) {
            up_to("close", ms(20)).await;
            self.unsent.finish(1);
        }
    }
}

pub async fn run(twin: Twin) {
    let connection = Arc::new(Connection::default());
    connection.unsent.accept();
    let mut hang_up = HANG_UP.events();
    let watched = connection.clone();
    sim::spawn(async move {
        hang_up.next().await;
        watched.close(twin).await;
    });

    sim::stop_requested(HANG_UP).await;
    sim::stops_within(GRACE, connection.close(twin)).await;
    connection.unsent.assert_settled();
}
