//! Published servers and shutdown libraries, as they are.

mod axum_server;
mod frames;
mod subsystems;
mod tonic_server;

use std::time::Duration;

use winddown::signal::unix::{SignalKind, signal};

const SECOND: Duration = Duration::from_secs(1);

async fn terminated() {
    signal(SignalKind::terminate()).unwrap().recv().await;
}
