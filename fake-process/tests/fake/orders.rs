//! The orders that the search reaches, and that scripts can pin.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use tokio::time::{sleep, timeout};
use winddown_harness::Script;
use winddown_process::{Action, Exit, Signal};

use super::*;

#[test]
fn a_child_can_end_between_two_calls_with_no_await() {
    let seen = results(Search::new(), || async {
        Program::new("tool", Behaviour::may_end_at_any_moment());
        let mut child = at_the_stop(tool().kill_on_drop(true)).await;
        format!("{} {}", child.try_wait().unwrap().is_some(), child.try_wait().unwrap().is_some())
    });
    assert_eq!(seen, ["false false", "false true", "true true"]);
}

async fn signal_at_once() -> String {
    let program = healthy();
    shutdown_requested().await;
    let mut child = tool().spawn().unwrap();
    child.signal(Signal::TERM).unwrap();
    child.wait().await.unwrap();
    program.ending().to_string()
}

#[test]
fn a_signal_just_after_the_spawn_lands_both_before_and_after_the_handler() {
    assert_eq!(results(Search::new(), signal_at_once), ["stopped on request", "was killed"]);
}

#[test]
fn a_script_decides_whether_the_child_gets_in_ahead_of_a_call() {
    let pinned = |option| Search::new().script(Script::new().choose("tool.before-signal", option));
    assert_eq!(results(pinned(0), signal_at_once), ["was killed"]);
    assert_eq!(results(pinned(1), signal_at_once), ["stopped on request"]);
}

#[test]
fn a_script_can_crash_a_child_in_the_middle_of_its_handler() {
    let script = Script::new().wait_for("tool.ready").settle().stop().wait_for("tool.handle").release("tool.crash");
    let seen = results(Search::new().replay(script), || async {
        let program = Program::new("tool", Behaviour::runs_until_signalled().may_end_with(Exit::Signal(Signal::SEGV)));
        let mut child = at_the_stop(&mut tool()).await;
        child.signal(Signal::INT).unwrap();
        child.wait().await.unwrap();
        format!("{} {:?}", program.ending(), program.spawns()[0].exit)
    });
    assert_eq!(seen, ["ended on its own Some(Signal(SIGSEGV))"]);
}

#[test]
fn the_exit_can_be_seen_before_or_after_the_last_output() {
    let seen = results(Search::new(), || async {
        healthy();
        let mut child = at_the_stop(&mut tool()).await;
        let (mut stdout, was_read) = (child.stdout.take().unwrap(), Arc::new(AtomicBool::new(false)));
        let noted = was_read.clone();
        tokio::spawn(async move { noted.store(stdout.read(&mut [0; 64]).await.is_ok(), SeqCst) });
        child.signal(Signal::INT).unwrap();
        tokio::spawn(async move { child.wait().await.map(|_| was_read.load(SeqCst).to_string()) })
            .await
            .unwrap()
            .unwrap()
    });
    assert_eq!(seen, ["false", "true"]);
}

#[test]
fn a_loop_that_respawns_a_crashing_child_lets_time_pass() {
    passes(|| async {
        Program::new("tool", Behaviour::new("broken", [Action::Exit(1)]));
        let respawn = async { while !tool().status().await.unwrap().success() {} };
        assert!(timeout(Duration::from_millis(30), respawn).await.is_err());
        sleep(secs(1)).await;
        shutdown_requested().await;
    });
}

#[test]
fn a_child_that_prints_for_ever_does_not_keep_the_search_from_ending() {
    passes(|| async {
        Program::new("tool", Behaviour::new("progress", [Action::every(secs(1), [Action::stdout("frame\n")])]));
        let mut child = tool().spawn().unwrap();
        let mut stdout = child.stdout.take().unwrap();
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
        sleep(Duration::from_millis(3500)).await;
        shutdown_requested().await;
        child.kill().await.unwrap();
    });
}
