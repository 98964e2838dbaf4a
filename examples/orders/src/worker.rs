//! The queue worker.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::ports::{Database, Jobs};

/// How long a running job may go on once the service is stopping.
const PATIENCE: Duration = Duration::from_secs(15);

pub async fn run(jobs: impl Jobs, database: impl Database, stopping: CancellationToken) {
    while !stopping.is_cancelled() {
        // The poll is awaited, not dropped: the broker would still hand it a job, which nobody would see.
        let Some(job) = jobs.receive().await else { continue };
        let out_of_patience = async {
            stopping.cancelled().await;
            tokio::time::sleep(PATIENCE).await;
        };
        if stopping.is_cancelled() {
            jobs.release(&job).await;
            break;
        }
        let fulfilled = tokio::select! {
            biased;
            fulfilled = jobs.fulfil(&job) => fulfilled,
            () = out_of_patience => false,
        };
        if fulfilled {
            database.execute("mark as fulfilled").await;
            jobs.delete(&job).await;
        } else {
            tracing::warn!("handing a job back");
            jobs.release(&job).await;
        }
    }
}
