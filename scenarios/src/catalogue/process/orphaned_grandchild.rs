//! The program is really a wrapper script, and the recorder is the script's child. The signal ends the wrapper
//! alone. The recorder lives on and holds the pipe, so reading the output to its end takes for ever.

use winddown_harness::Rule;
use winddown_process::{Behaviour, Ending, Signal, kill};

use super::{Entry, Recorder, recorder_with, test_stop};

pub(super) const ENTRY: Entry = Entry {
    name: "orphaned-grandchild",
    bug: "The signal ends a wrapper, whose own child lives on and holds the pipe.",
    twins: &[buggy!(Rule::OVERRUN, test(Signals::Child)), fixed!(test(Signals::Group))],
};

#[derive(Clone, Copy, PartialEq)]
enum Signals {
    Child,
    Group,
}

async fn stop(twin: Signals, mut recorder: Recorder) -> Ending {
    if let Some(pid) = recorder.child.id().map(u32::cast_signed) {
        let _ = kill(if twin == Signals::Group { -pid } else { pid }, Signal::INT);
    }
    let status = recorder.child.wait().await;
    recorder.judge(status.ok()).await
}

async fn test(twin: Signals) {
    test_stop(recorder_with([Behaviour::leaves_grandchild()]), async |recorder| stop(twin, recorder).await).await;
}
