//! A recorder spawns a task for each response of a page, and keeps the tasks in a list. Its stop awaits the list as it
//! is at that instant. The listener is still attached, so the list grows behind its back, and the page is closed
//! under the newcomers.

use std::sync::{Arc, Mutex};

use tokio::task::JoinHandle;
use winddown_fakes::{Collector, ListenerHandle, Resource, Source};
use winddown_harness::{Rule, shutdown_requested, stops_within};

use super::{Entry, GRACE};

pub(super) const ENTRY: Entry = Entry {
    name: "snapshot-drain",
    bug: "Stop awaits one snapshot of a growing list of tasks, and closes the page under the later ones.",
    twins: &[buggy!(Rule::CLOSE_DURING_USE, test(Recorder::stop_buggy)), fixed!(test(Recorder::stop_fixed))],
};

struct Recorder {
    page: Resource,
    report: Collector,
    listener: ListenerHandle,
    tasks: Arc<Mutex<Vec<JoinHandle<()>>>>,
}

impl Recorder {
    fn start(responses: &Source<u32>, page: Resource, report: Collector) -> Recorder {
        let tasks = Arc::new(Mutex::new(Vec::new()));
        let listener = responses.listen({
            let (page, report, tasks) = (page.clone(), report.clone(), tasks.clone());
            move |&response| {
                let (page, report) = (page.clone(), report.clone());
                report.accept(response);
                tasks.lock().unwrap().push(tokio::spawn(async move {
                    page.run("read body").await;
                    report.add(response);
                }));
            }
        });
        Recorder { page, report, listener, tasks }
    }

    async fn await_tasks(&self) {
        let snapshot = std::mem::take(&mut *self.tasks.lock().unwrap());
        for task in snapshot {
            task.await.unwrap();
        }
    }

    async fn stop_buggy(self) {
        self.await_tasks().await;
        self.listener.detach();
        self.page.close().await;
        self.report.finalize();
    }

    /// With intake stopped first, the snapshot is the whole list.
    async fn stop_fixed(self) {
        self.listener.detach();
        self.await_tasks().await;
        self.page.close().await;
        self.report.finalize();
    }
}

async fn test(stop: impl AsyncFnOnce(Recorder)) {
    let responses = Source::new("responses");
    responses.emit_all(1..=3);
    let recorder = Recorder::start(&responses, Resource::new("page"), Collector::new("report"));

    shutdown_requested().await;
    stops_within(GRACE, stop(recorder)).await;
}
