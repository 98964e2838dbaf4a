//! A monitor task spawns the child, and publishes how it ended. When the spawn fails, the task just returns. The
//! stop then waits for the exit of a child that never was, and the hang is all that anybody sees.

use std::sync::Arc;

use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;
use winddown_harness::{Rule, shutdown_requested, stops_within};
use winddown_process::{Behaviour, Ending, SpawnError};

use super::{Entry, GRACE, Recorder, recorder_with};

pub(super) const ENTRY: Entry = Entry {
    name: "spawn-failure",
    bug: "The spawn error is lost in a monitor task, and the stop waits for an exit that never comes.",
    twins: &[buggy!(Rule::OVERRUN, test(Publishes::Exit)), fixed!(test(Publishes::ExitOrError))],
};

#[derive(Clone, Copy, PartialEq)]
enum Publishes {
    Exit,
    ExitOrError,
}

async fn monitor(twin: Publishes, stop: CancellationToken, outcome: Arc<SetOnce<Ending>>) {
    let ending = match Recorder::spawn() {
        Ok(recorder) => recorder.monitor(stop).await,
        Err(_) if twin == Publishes::ExitOrError => Ending::NeverStarted,
        Err(_) => return,
    };
    let _ = outcome.set(ending);
}

async fn test(twin: Publishes) {
    let program = recorder_with([SpawnError::NotFound, SpawnError::PermissionDenied].map(Behaviour::fails_to_spawn));
    let (stop, outcome) = (CancellationToken::new(), Arc::new(SetOnce::new()));
    tokio::spawn(monitor(twin, stop.clone(), outcome.clone()));

    shutdown_requested().await;
    stop.cancel();
    program.expect_ending(*stops_within(GRACE, outcome.wait()).await);
}
