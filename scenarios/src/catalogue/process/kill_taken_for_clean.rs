//! The stop escalates as it should, and reports success once the child is gone. The caller then publishes a
//! recording that SIGKILL has cut off before its trailer.

use winddown_process::{Ending, rules};

use super::{Entry, Recorder, recorder_with, slow_to_exit, test_stop};

pub(super) const ENTRY: Entry = Entry {
    name: "kill-taken-for-clean",
    bug: "A forced stop is reported as a success, though the output is truncated.",
    twins: &[buggy!(rules::MISREPORTED, test(KillIs::Success)), fixed!(test(KillIs::OwnCategory))],
};

#[derive(Clone, Copy, PartialEq)]
enum KillIs {
    Success,
    OwnCategory,
}

async fn stop(twin: KillIs, mut recorder: Recorder) -> Ending {
    let status = match recorder.interrupt().await {
        None => recorder.force().await,
        status => status,
    };
    match twin {
        KillIs::Success if status.is_some() => Ending::Stopped,
        _ => recorder.judge(status).await,
    }
}

async fn test(twin: KillIs) {
    test_stop(recorder_with([slow_to_exit()]), async |recorder| stop(twin, recorder).await).await;
}
