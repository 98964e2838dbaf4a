//! The stop sends SIGINT, and waits for the exit. A child that ignores the signal keeps it waiting until the
//! platform kills the parent, and then runs on as an orphan.

use tokio::time::timeout;
use winddown_harness::Rule;
use winddown_process::{Behaviour, Ending, Signal};

use super::{Entry, Recorder, SIGNAL_WAIT, recorder_with, test_stop};

pub(super) const ENTRY: Entry = Entry {
    name: "ignores-sigint",
    bug: "The stop sends SIGINT and waits, with no plan for a child that ignores it.",
    twins: &[buggy!(Rule::OVERRUN, test(Stop::Waits)), fixed!(test(Stop::Escalates))],
};

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Waits,
    Escalates,
}

async fn stop(twin: Stop, mut recorder: Recorder) -> Ending {
    let _ = recorder.child.signal(Signal::INT);
    if twin == Stop::Escalates && timeout(SIGNAL_WAIT, recorder.child.wait()).await.is_err() {
        let _ = recorder.child.start_kill();
    }
    let status = recorder.child.wait().await;
    recorder.judge(status.ok()).await
}

async fn test(twin: Stop) {
    test_stop(recorder_with([Behaviour::ignores_sigint()]), async |recorder| stop(twin, recorder).await).await;
}
