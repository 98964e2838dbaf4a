//! A recorder drains its tasks to zero before it closes the page, so it looks safe. But closing a page fails the
//! requests that are still open, and each failure is one more event, whose handler reads from the closed page.

use tokio_util::task::TaskTracker;
use winddown_fakes::{Collector, ListenerHandle, Resource, Source};
use winddown_harness::{Rule, Window, delay, shutdown_requested, stops_within};

use super::{Entry, GRACE};

pub(super) const ENTRY: Entry = Entry {
    name: "close-emits-events",
    bug: "Closing the page emits events, whose handlers use the page.",
    twins: &[
        buggy!(Rule::USE_AFTER_CLOSE, test(Recorder::stop_buggy)),
        fixed!(test(Recorder::stop_fixed)),
        fixed!(test(Recorder::stop_in_two_phases)).named("fixed-by-second-phase"),
    ],
};

type Requests = Source<&'static str>;

struct Recorder {
    page: Resource,
    report: Collector,
    tasks: TaskTracker,
}

struct Listeners {
    finished: ListenerHandle,
    failed: ListenerHandle,
}

impl Recorder {
    fn record(&self, requests: &Requests, reads_body: bool) -> ListenerHandle {
        let (page, report, tasks) = (self.page.clone(), self.report.clone(), self.tasks.clone());
        requests.listen(move |&request| {
            let (page, report) = (page.clone(), report.clone());
            report.accept(request);
            tasks.spawn(async move {
                if reads_body {
                    page.run("read body").await;
                }
                delay("write", Window::millis(1, 100)).await;
                report.add(request);
            });
        })
    }

    async fn drain(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn stop_buggy(self, listeners: Listeners, _: Requests) {
        listeners.finished.detach();
        self.drain().await;
        self.page.close().await;
        listeners.failed.detach();
        self.report.finalize();
    }

    async fn stop_fixed(self, listeners: Listeners, _: Requests) {
        listeners.finished.detach();
        listeners.failed.detach();
        self.drain().await;
        self.page.close().await;
        self.report.finalize();
    }

    /// Records the events of the close without the page, in a phase with an intake stop and a drain of its own.
    async fn stop_in_two_phases(self, listeners: Listeners, failed: Requests) {
        listeners.finished.detach();
        listeners.failed.detach();
        let during_close = self.record(&failed, false);
        self.drain().await;
        self.page.close().await;
        during_close.detach();
        self.drain().await;
        assert!(self.report.finalize().contains(&"long poll".into()));
    }
}

async fn test(stop: impl AsyncFnOnce(Recorder, Listeners, Requests)) {
    let (finished, failed, page) = (Source::new("finished"), Source::new("failed"), Resource::new("page"));
    finished.emit_all(["document", "script"]);
    failed.emit_on_close(&page, "long poll");
    let recorder = Recorder { page, report: Collector::new("report"), tasks: TaskTracker::new() };
    let listeners = Listeners { finished: recorder.record(&finished, true), failed: recorder.record(&failed, true) };

    shutdown_requested().await;
    stops_within(GRACE, stop(recorder, listeners, failed)).await;
}
