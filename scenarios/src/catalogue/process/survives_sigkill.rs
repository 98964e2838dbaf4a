//! The stop escalates to SIGKILL, and takes that to be the end of it. But a process that is stuck in the kernel
//! does not die, and one of another user cannot be signalled at all. The last wait needs a bound too.

use tokio::time::timeout;
use winddown_harness::Rule;
use winddown_process::{Behaviour, Ending};

use super::{Entry, Recorder, SIGNAL_WAIT, recorder_with, test_stop};

pub(super) const ENTRY: Entry = Entry {
    name: "survives-sigkill",
    bug: "The wait after SIGKILL has no bound, though the signal may fail or do nothing.",
    twins: &[buggy!(Rule::OVERRUN, test(LastWait::Endless)), fixed!(test(LastWait::Bounded))],
};

#[derive(Clone, Copy, PartialEq)]
enum LastWait {
    Endless,
    Bounded,
}

async fn stop(twin: LastWait, mut recorder: Recorder) -> Ending {
    if let Some(status) = recorder.interrupt().await {
        return recorder.judge(Some(status)).await;
    }
    let _ = recorder.child.start_kill();
    let status = match twin {
        LastWait::Endless => recorder.child.wait().await,
        LastWait::Bounded => match timeout(SIGNAL_WAIT, recorder.child.wait()).await {
            Ok(status) => status,
            Err(_) => return Ending::StillRunning,
        },
    };
    recorder.judge(status.ok()).await
}

async fn test(twin: LastWait) {
    test_stop(recorder_with([Behaviour::survives_sigkill(), Behaviour::cannot_be_signalled()]), async |recorder| {
        stop(twin, recorder).await
    })
    .await;
}
