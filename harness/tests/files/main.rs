//! The file format, saved failures and the HTML page.

mod format;
mod page;
mod saved;

use std::path::{Path, PathBuf};
use std::time::Duration;

use winddown_harness::*;

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// An empty folder for the calling test.
fn scratch() -> PathBuf {
    let test = std::thread::current().name().unwrap().replace("::", "-");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("files").join(test);
    drop(std::fs::remove_dir_all(&folder));
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

#[derive(Clone, Copy, PartialEq)]
enum Uploader {
    Buggy,
    Fixed,
    /// Fixed, with its events under another name.
    Renamed,
}

/// Only a stop during the second of two uploads is not waited for.
async fn uploads(uploader: Uploader) {
    let ledger = Ledger::new(if uploader == Uploader::Renamed { "files" } else { "uploads" });
    let upload = async move |number: u32| {
        ledger.accept(number);
        delay("write", ms(1)..=ms(9)).await;
        ledger.complete(number);
    };
    let second = upload.clone();
    upload(1).await;
    let task = tokio::spawn(async move { second(2).await });
    tokio::task::yield_now().await;
    shutdown_requested().await;
    if uploader != Uploader::Buggy {
        stops_within(ms(5000), task).await.unwrap();
    }
}
