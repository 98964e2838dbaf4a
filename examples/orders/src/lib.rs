//! An order service: an HTTP API, a queue worker, a database pool and a child process that records traffic.
//!
//! A binary's `main` binds a `TcpListener`, implements the [`ports`] for its database and queue, and calls [`run`].

mod api;
pub mod ports;
mod recorder;
#[cfg(test)]
mod tests;
mod worker;

use std::io;
use std::time::Duration;

use axum::serve::Listener;
#[cfg(not(test))]
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
#[cfg(test)]
use winddown::signal::unix::{SignalKind, signal};

use self::api::Api;
use self::ports::{Database, Jobs};
use self::recorder::Recorder;

/// Longer than the cluster takes to stop routing to a deleted pod.
const ENDPOINT_LAG: Duration = Duration::from_secs(3);

/// Serves until SIGTERM, and then stops within 25 s.
pub async fn run<L>(listener: L, jobs: impl Jobs, database: impl Database) -> io::Result<()>
where
    L: Listener<Addr: std::fmt::Debug>,
{
    // First, so that a signal during the start-up waits here.
    let mut terminate = signal(SignalKind::terminate())?;
    database.execute("migrate").await;
    let recorder = Recorder::start().await?;

    let (stopping, closing, audits) = (CancellationToken::new(), CancellationToken::new(), TaskTracker::new());
    let api = Api { database: database.clone(), audits: audits.clone(), stopping: stopping.clone() };
    let server = axum::serve(listener, api.router()).with_graceful_shutdown(closing.clone().cancelled_owned());
    let server = tokio::spawn(server.into_future());
    let worker = tokio::spawn(worker::run(jobs, database.clone(), stopping.clone()));

    terminate.recv().await;
    tracing::info!("stopping");
    stopping.cancel();
    tokio::time::sleep(ENDPOINT_LAG).await;
    closing.cancel();
    server.await??;
    worker.await?;
    audits.close();
    audits.wait().await;
    tracing::info!("drained");

    database.close().await;
    recorder.stop().await
}
