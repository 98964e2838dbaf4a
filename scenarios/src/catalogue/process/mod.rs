//! Child processes.
//!
//! Every entry drives a recorder, such as ffmpeg. Its stop must end in bounded time, and say truthfully which
//! [`Ending`](winddown_process::Ending) it was.

mod crash_at_start;
mod crash_taken_for_stop;
mod exit_taken_for_kill;
mod exited_before_stop;
mod full_pipe;
mod ignores_sigint;
mod kill_taken_for_clean;
mod orphaned_grandchild;
mod recorder;
mod spawn_failure;
mod survives_sigkill;

use std::time::Duration;

use winddown_harness::{shutdown_requested, stops_within};
use winddown_process::{Behaviour, Ending, Program};

use super::Entry;
use recorder::Recorder;

pub(super) const ENTRIES: &[Entry] = &[
    spawn_failure::ENTRY,
    crash_at_start::ENTRY,
    exited_before_stop::ENTRY,
    ignores_sigint::ENTRY,
    survives_sigkill::ENTRY,
    crash_taken_for_stop::ENTRY,
    exit_taken_for_kill::ENTRY,
    kill_taken_for_clean::ENTRY,
    full_pipe::ENTRY,
    orphaned_grandchild::ENTRY,
];

/// How long the whole stop may take.
const GRACE: Duration = Duration::from_secs(30);

/// How long the stop waits after each signal.
const SIGNAL_WAIT: Duration = Duration::from_secs(5);

/// A recorder that is healthy in some runs, and has one of these troubles in others.
fn recorder_with(troubles: impl IntoIterator<Item = Behaviour>) -> Program {
    Program::one_of("recorder", [Behaviour::runs_until_signalled()].into_iter().chain(troubles)).must_be_reaped()
}

/// One that may take far longer to finish than the stop is willing to wait.
fn slow_to_exit() -> Behaviour {
    Behaviour::slow_to_exit(Duration::from_secs(1)..=Duration::from_secs(60))
}

/// The test of every entry whose bug lies in the stop routine alone.
async fn test_stop(program: Program, stop: impl AsyncFnOnce(Recorder) -> Ending) {
    let mut recorder = Recorder::spawn().expect("it can be spawned");
    recorder.is_ready().await;

    shutdown_requested().await;
    program.expect_ending(stops_within(GRACE, stop(recorder)).await);
}
