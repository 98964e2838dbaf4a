//! A behaviour of the test's own does what its actions say, and nothing else.

use std::os::unix::process::ExitStatusExt;

use tokio::time::{Instant, sleep, timeout};
use winddown_process::Action::{self, Exit, Ignore, Ready};
use winddown_process::{Signal, Stream, kill};

use super::*;

async fn spawned(actions: impl IntoIterator<Item = Action>) -> Child {
    Program::new("tool", Behaviour::new("own", actions));
    shutdown_requested().await;
    tool().spawn().unwrap()
}

#[test]
fn a_sleep_is_not_cut_short_by_a_call_or_by_a_handlers_sleep() {
    passes(|| async {
        let reload = Action::on(Signal::HUP, [Action::sleep(secs(1))]);
        let (mut child, start) = (spawned([reload, Action::sleep(secs(10)), Exit(0)]).await, Instant::now());
        sleep(secs(1)).await;
        assert_eq!(child.try_wait().unwrap(), None);
        child.signal(Signal::HUP).unwrap();
        child.wait().await.unwrap();
        assert_eq!(start.elapsed().as_secs(), 10);
    });
}

#[test]
fn a_leading_ignore_holds_from_the_spawn_but_never_against_sigkill() {
    passes(|| async {
        let mut child = spawned([Ignore(Signal::TERM), Ignore(Signal::KILL)]).await;
        child.signal(Signal::TERM).unwrap();
        child.kill().await.unwrap();
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGKILL));
    });
}

#[test]
fn sigtstp_suspends_a_child_that_has_no_handler_for_it() {
    passes(|| async {
        let mut child = spawned([Action::sleep(secs(1)), Exit(0)]).await;
        child.signal(libc::SIGTSTP).unwrap();
        assert!(timeout(secs(2), child.wait()).await.is_err());
        child.signal(Signal::CONT).unwrap();
        assert!(child.wait().await.unwrap().success());
    });
}

#[test]
fn a_pid_that_no_child_has_had_is_no_process() {
    passes(|| async {
        let mut child = spawned([]).await;
        let next = child.id().unwrap() as i32 + 1;
        assert_eq!(kill(next, 0).unwrap_err().raw_os_error(), Some(libc::ESRCH));
        child.kill().await.unwrap();
    });
}

#[test]
fn the_ready_line_can_be_that_of_the_real_program() {
    passes(|| async {
        Program::new("tool", Behaviour::new("own", [Ready, Exit(0)]).with_ready(Stream::Stderr, "listening"));
        let output = tool().output().await.unwrap();
        assert_eq!((&*output.stdout, &*output.stderr), (&b""[..], &b"listening"[..]));
        shutdown_requested().await;
    });
}

#[test]
#[should_panic(expected = "SIGKILL cannot be handled")]
fn a_handler_for_sigkill_is_refused() {
    Action::on(Signal::KILL, []);
}

#[test]
#[should_panic(expected = "empty input cannot be handled")]
fn a_handler_for_no_input_is_refused() {
    Action::on("", []);
}
