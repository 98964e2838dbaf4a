#![cfg(unix)]

use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};
use winddown::process::{Behaviour, Program};
use winddown::signal::{Sig, send};

use crate::{SECOND, passes};

#[test]
fn in_a_run_children_and_signals_are_the_fakes() {
    passes(|| async {
        let encoder = Program::new("no-such-encoder", Behaviour::runs_until_signalled());
        let program = async {
            let mut terminate = signal(SignalKind::terminate()).unwrap();
            let mut child = Command::new("no-such-encoder").spawn().unwrap();
            terminate.recv().await;
            child.kill().await.unwrap();
        };
        winddown::run_and_stop(program, || send(Sig::Term), 10 * SECOND).await;
        assert_eq!(encoder.spawns().len(), 1);
    });
}

#[tokio::test]
async fn outside_a_run_a_child_is_real() {
    assert_eq!(Command::new("echo").arg("real").output().await.unwrap().stdout, b"real\n");
}
