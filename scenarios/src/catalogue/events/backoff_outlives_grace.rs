//! An uploader retries with a growing pause, and its stop waits for the upload in hand. Each pause is shorter than the
//! grace period, but nothing bounds their sum, so two failures in a row are enough to overrun it.

use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use winddown_fakes::{Events, Source};
use winddown_harness::{Rule, Work, shutdown_requested, stops_within};

use super::{Entry, GRACE};

pub(super) const ENTRY: Entry = Entry {
    name: "backoff-outlives-grace",
    bug: "The sleeps between retries cannot be interrupted, and add up to more than the grace period.",
    twins: &[buggy!(Rule::OVERRUN, test(Uploader::stop_buggy)), fixed!(test(Uploader::stop_fixed))],
};

const PAUSES: [Duration; 2] = [Duration::from_secs(4), Duration::from_secs(8)];

struct Uploader {
    stop: CancellationToken,
    task: JoinHandle<()>,
}

impl Uploader {
    fn start(mut files: Events<u32>, upload: Work) -> Uploader {
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        let task = tokio::spawn(async move {
            while let Some(Some(file)) = stopped.run_until_cancelled(files.recv()).await {
                let mut pauses = PAUSES.into_iter();
                while upload.run(file).await.is_err()
                    && let Some(pause) = pauses.next()
                {
                    sleep(pause).await;
                }
            }
        });
        Uploader { stop, task }
    }

    async fn stop_buggy(self) {
        self.stop.cancel();
        self.task.await.unwrap();
    }

    /// One deadline covers every attempt and every pause.
    async fn stop_fixed(mut self) {
        self.stop.cancel();
        if timeout(GRACE - Duration::from_secs(1), &mut self.task).await.is_err() {
            self.task.abort();
        }
    }
}

async fn test(stop: impl AsyncFnOnce(Uploader)) {
    let files = Source::new("files");
    files.emit_all(1..=2);
    let uploader = Uploader::start(files.stream(), Work::new("upload").may_fail().may_be_cut_off());

    shutdown_requested().await;
    stops_within(GRACE, stop(uploader)).await;
}
