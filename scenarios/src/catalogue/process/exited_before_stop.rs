//! The monitor announces the child's exit, and the stop subscribes to that. If the child has failed long before,
//! the announcement is over. The stop hangs, and the hang hides the failure that matters.

use std::sync::{Arc, OnceLock};

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use winddown_harness::{Rule, shutdown_requested, stops_within};
use winddown_process::{Behaviour, Ending};

use super::{Entry, GRACE, Recorder, recorder_with};

pub(super) const ENTRY: Entry = Entry {
    name: "exited-before-stop",
    bug: "The stop subscribes to an exit that has already happened, and the hang hides the original error.",
    twins: &[buggy!(Rule::OVERRUN, test(Stop::Subscribes)), fixed!(test(Stop::LooksFirst))],
};

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Subscribes,
    LooksFirst,
}

#[derive(Default)]
struct Recording {
    stop: CancellationToken,
    exited: Notify,
    outcome: OnceLock<Ending>,
}

impl Recording {
    async fn monitor(self: Arc<Self>, recorder: Recorder) {
        let _ = self.outcome.set(recorder.monitor(self.stop.clone()).await);
        self.exited.notify_waiters();
    }

    async fn stop(&self, twin: Stop) -> Ending {
        let exited = self.exited.notified();
        self.stop.cancel();
        if twin == Stop::Subscribes || self.outcome.get().is_none() {
            exited.await;
        }
        *self.outcome.get().expect("it is set before the announcement")
    }
}

async fn test(twin: Stop) {
    let program = recorder_with([Behaviour::crashes_early(), Behaviour::exits_before_stop()]);
    let recording = Arc::new(Recording::default());
    tokio::spawn(recording.clone().monitor(Recorder::spawn().expect("it can be spawned")));

    shutdown_requested().await;
    program.expect_ending(stops_within(GRACE, recording.stop(twin)).await);
}
