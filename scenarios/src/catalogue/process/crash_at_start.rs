//! The start sleeps for half a second, and takes the child to be up. By then it may have exited with an error, or
//! be so slow that it has no handler yet, and SIGINT kills it outright. Either way there is no recording.

use std::time::Duration;

use tokio::time::sleep;
use winddown_harness::{Rule, shutdown_requested, stops_within};
use winddown_process::{Behaviour, Ending};

use super::{Entry, GRACE, Recorder, recorder_with};

pub(super) const ENTRY: Entry = Entry {
    name: "crash-at-start",
    bug: "A fixed sleep stands for readiness, though the child has exited or has no handler yet.",
    twins: &[buggy!(Rule::PANIC, test(Readiness::Sleep)), fixed!(test(Readiness::FirstOutput))],
};

#[derive(Clone, Copy)]
enum Readiness {
    Sleep,
    FirstOutput,
}

async fn start(twin: Readiness) -> Result<Recorder, Ending> {
    let mut recorder = Recorder::spawn().map_err(|_| Ending::NeverStarted)?;
    match twin {
        Readiness::Sleep => sleep(Duration::from_millis(500)).await,
        Readiness::FirstOutput if recorder.is_ready().await => {}
        Readiness::FirstOutput => return Err(recorder.stop().await),
    }
    Ok(recorder)
}

async fn test(twin: Readiness) {
    let slow = Behaviour::slow_to_install_handler(Duration::from_millis(100)..=Duration::from_secs(2));
    let program = recorder_with([Behaviour::crashes_early(), slow]);
    let started = start(twin).await;

    shutdown_requested().await;
    match started {
        Ok(recorder) => {
            let ending = stops_within(GRACE, recorder.stop()).await;
            assert!(ending == Ending::Stopped, "the start succeeded, yet the recorder {ending}");
        }
        Err(ending) => program.expect_ending(ending),
    }
}
