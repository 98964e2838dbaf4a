//! `backoff-outlives-grace`: a retry sleep cannot be interrupted. Only the third one, after
//! three faults in a row, is longer than the grace.

use std::time::Duration;

use bench_protocol::Twin;

use super::parts::{Load, Service, ms, up_to};
use crate::sim;

const LOAD: Load = Load { count: 3, within: ms(60_000) };
const BACKOFFS: [Duration; 3] = [ms(1_000), ms(4_000), ms(16_000)];

async fn upload_succeeds() -> bool {
    up_to("upload", ms(100)).await;
    !sim::fault()
}

pub async fn run(twin: Twin) {
    let mut events = LOAD.events();
    let uploader = Service::start(|mut stopped| async move {
        loop {
            tokio::select! {
                biased;
                _ = &mut stopped => return,
                () = events.next() => {}
            }
            for backoff in BACKOFFS {
                if upload_succeeds().await {
                    bench_protocol::count_handled(1);
                    break;
                }
                let stopping = match twin {
                    Twin::Buggy => {
                        tokio::time::sleep(backoff).await;
                        stopped.try_recv().is_ok()
                    }
                    Twin::Fixed => sim::timeout(backoff, &mut stopped).await.is_some(),
                };
                if stopping {
                    return;
                }
            }
        }
    });

    sim::stop_requested(LOAD).await;
    sim::stops_within(ms(10_000), uploader.stop()).await;
}
