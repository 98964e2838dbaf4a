//! The timeout fires, the stop sends SIGKILL, and it reports a kill. But the child may finish in between, and
//! SIGKILL succeeds on a zombie. A complete recording is then thrown away as truncated.

use winddown_process::{Ending, rules};

use super::{Entry, Recorder, recorder_with, slow_to_exit, test_stop};

pub(super) const ENTRY: Entry = Entry {
    name: "exit-taken-for-kill",
    bug: "The child ends between the timeout and SIGKILL, and is reported as killed.",
    twins: &[buggy!(rules::MISREPORTED, test(JudgesBy::SignalSent)), fixed!(test(JudgesBy::StatusReaped))],
};

#[derive(Clone, Copy, PartialEq)]
enum JudgesBy {
    SignalSent,
    StatusReaped,
}

async fn stop(twin: JudgesBy, mut recorder: Recorder) -> Ending {
    if let Some(status) = recorder.interrupt().await {
        return recorder.judge(Some(status)).await;
    }
    let status = recorder.force().await;
    match twin {
        JudgesBy::SignalSent => Ending::Killed,
        JudgesBy::StatusReaped => recorder.judge(status).await,
    }
}

async fn test(twin: JudgesBy) {
    test_stop(recorder_with([slow_to_exit()]), async |recorder| stop(twin, recorder).await).await;
}
