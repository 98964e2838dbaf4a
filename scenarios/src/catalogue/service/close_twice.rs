//! The service closes its store when the upstream connection is lost, and again on SIGTERM. A flag keeps the second
//! `close()` from doing the work again, and also from waiting for it: the caller goes on, or fails, while the first is
//! still flushing. The fix has every caller await the one close.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use tokio::sync::OnceCell;
use winddown_fakes::Resource;
use winddown_fakes::platform::Platform;
use winddown_harness::{Rule, Window, delay};

use super::{Entry, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "close-twice",
    bug: "A second `close()` returns early, or fails, while the first is still at work.",
    twins: &[
        buggy!(Rule::LEFT_OPEN, test(SecondCall::ReturnsEarly)),
        buggy!(Rule::PANIC, test(SecondCall::Fails)).named("buggy-fails"),
        fixed!(test(SecondCall::Joins)),
    ],
};

#[derive(Clone, Copy, PartialEq)]
enum SecondCall {
    ReturnsEarly,
    Fails,
    Joins,
}

struct Store {
    twin: SecondCall,
    file: Resource,
    closing: AtomicBool,
    closed: OnceCell<()>,
}

#[derive(Debug)]
struct AlreadyClosed;

impl Store {
    async fn close(&self) -> Result<(), AlreadyClosed> {
        match (self.closing.swap(true, SeqCst), self.twin) {
            (true, SecondCall::ReturnsEarly) => return Ok(()),
            (true, SecondCall::Fails) => return Err(AlreadyClosed),
            _ => {}
        }
        let close = async || {
            self.file.run("flush").await;
            self.file.close().await;
        };
        self.closed.get_or_init(close).await;
        Ok(())
    }
}

async fn main(
    twin: SecondCall,
    file: Resource,
    upstream_lost: impl Future + Send + 'static,
) -> Result<(), AlreadyClosed> {
    let store = Arc::new(Store { twin, file, closing: AtomicBool::new(false), closed: OnceCell::new() });
    let watchdog = store.clone();
    tokio::spawn(async move {
        upstream_lost.await;
        watchdog.close().await
    });
    sigterm().recv().await;
    store.close().await
}

async fn test(twin: SecondCall) {
    let (file, upstream_lost) = (Resource::new("file").must_close(), delay("upstream", Window::ANY_TIME));
    Platform::kubernetes().run(main(twin, file, upstream_lost)).await.returned().expect("a clean exit");
}
