//! The parent reads up to the ready line, and means to read the rest once the child has exited. A pipe holds
//! 64 KiB. A child with more to say blocks, in its signal handler too, and each now waits for the other.

use tokio::task::JoinHandle;
use winddown_harness::{Rule, shutdown_requested, stops_within};
use winddown_process::{Behaviour, Child, Ending, Signal};

use super::recorder::{Output, verdict};
use super::{Entry, GRACE, Recorder, recorder_with};

pub(super) const ENTRY: Entry = Entry {
    name: "full-pipe",
    bug: "The child blocks on output that nobody reads, while the parent waits for its exit.",
    twins: &[buggy!(Rule::OVERRUN, test(Reads::AfterTheExit)), fixed!(test(Reads::AllAlong))],
};

#[derive(Clone, Copy, PartialEq)]
enum Reads {
    AfterTheExit,
    AllAlong,
}

struct Recording {
    child: Child,
    rest: Rest,
}

/// The output after the ready line.
enum Rest {
    Unread(Output),
    Reading(JoinHandle<bool>),
}

impl Recording {
    async fn start(twin: Reads) -> Recording {
        let Recorder { child, mut output } = Recorder::spawn().expect("it can be spawned");
        output.finds("ready").await;
        let rest = match twin {
            Reads::AfterTheExit => Rest::Unread(output),
            Reads::AllAlong => Rest::Reading(tokio::spawn(async move { output.finds("trailer").await })),
        };
        Recording { child, rest }
    }

    async fn stop(mut self) -> Ending {
        let _ = self.child.signal(Signal::INT);
        let Ok(status) = self.child.wait().await else { return Ending::StillRunning };
        let has_trailer = match self.rest {
            Rest::Unread(mut output) => output.finds("trailer").await,
            Rest::Reading(reader) => reader.await.unwrap_or(false),
        };
        verdict(status, has_trailer)
    }
}

async fn test(twin: Reads) {
    let program = recorder_with([Behaviour::floods_output()]);
    let recording = Recording::start(twin).await;

    shutdown_requested().await;
    program.expect_ending(stops_within(GRACE, recording.stop()).await);
}
