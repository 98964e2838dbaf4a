//! `sim` for peers with a clock: every delay, and the stop, is drawn at random.

use std::ops::RangeInclusive;
use std::time::Duration;

use bench_protocol::Harm;

use crate::scheduling::random_below;
pub use crate::scheduling::spawn;
use crate::subjects::parts::Load;

pub async fn delay(_name: &str, range: RangeInclusive<Duration>) {
    let (least, most) = (range.start().as_millis() as u64, range.end().as_millis() as u64);
    let millis = least + random_below(most - least + 1);
    if millis > 0 {
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }
}

pub fn fault() -> bool {
    random_below(2) == 0
}

pub async fn timeout<F: Future>(wait: Duration, future: F) -> Option<F::Output> {
    tokio::time::timeout(wait, future).await.ok()
}

pub async fn stop_requested(load: Load) {
    delay("stop", Duration::ZERO..=load.within * 6 / 5).await;
}

pub async fn stops_within<F: Future>(bound: Duration, stop: F) -> F::Output {
    timeout(bound, stop).await.unwrap_or_else(|| panic!("{}", Harm::Overrun.words()))
}
