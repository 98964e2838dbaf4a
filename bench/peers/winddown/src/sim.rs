//! `sim` in winddown's terms.

use std::time::Duration;

pub use tokio::spawn;
pub use winddown::{delay, stops_within};

use crate::subjects::parts::Load;

pub fn fault() -> bool {
    winddown::choose("fault", [false, true])
}

pub async fn timeout<F: Future>(wait: Duration, future: F) -> Option<F::Output> {
    tokio::time::timeout(wait, future).await.ok()
}

pub fn stop_requested(_: Load) -> impl Future<Output = ()> {
    winddown::shutdown_requested()
}
