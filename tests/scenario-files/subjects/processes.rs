//! The programs that have child processes.

use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::time::{sleep, timeout};
use winddown::process::{Behaviour, Command, Ending, Program, Signal, kill};
use winddown::scenarios::Subjects;
use winddown::shutdown_requested;

use super::SECOND;
use super::broken::after_stop;

pub fn add(subjects: Subjects) -> Subjects {
    let healthy = || Program::new("ffmpeg", Behaviour::runs_until_signalled());
    let spawn = || Command::new("ffmpeg").spawn().unwrap();
    subjects
        .add("tour-of-children", |_| tour())
        .add("leaves-a-child", move |_| after_stop(async move { drop((healthy(), spawn())) }))
        .add("signals-a-reaped-pid", move |_| {
            after_stop(async move {
                let (_, mut child) = (healthy(), spawn());
                let pid = child.id().unwrap() as i32;
                child.kill().await.unwrap();
                let _ = kill(pid, Signal::TERM);
            })
        })
        .add("leaves-a-zombie", move |_| {
            after_stop(async move {
                let (_, mut child) = (healthy().must_be_reaped(), spawn());
                child.start_kill().unwrap();
                sleep(SECOND).await;
                std::mem::forget(child);
            })
        })
        .add("misreports", move |_| {
            after_stop(async move {
                let (program, mut child) = (healthy(), spawn());
                child.kill().await.unwrap();
                program.expect_ending(Ending::Stopped);
            })
        })
}

/// Copes with every ready-made behaviour.
async fn tour() {
    let mut command = Command::new("ffmpeg");
    let spawned = command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let Ok(mut child) = spawned else { return shutdown_requested().await };
    let group = -(child.id().unwrap() as i32);
    sleep(2 * SECOND).await;
    shutdown_requested().await;
    let _ = child.stdin.take().unwrap().write_all(b"?").await;
    sleep(SECOND).await;
    if winddown::choose("stops reading", [false, true]) {
        child.stdout = None;
    }
    if let Ok(None) = child.try_wait() {
        let _ = kill(group, Signal::INT);
        if timeout(SECOND, child.wait()).await.is_err() {
            let _ = child.start_kill();
        }
    }
    let _ = kill(group, Signal::KILL);
    let _ = timeout(SECOND, child.wait()).await;
}
