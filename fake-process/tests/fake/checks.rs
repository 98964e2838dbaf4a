//! What fails a run, and what the report says.

use tokio::time::sleep;
use winddown_harness::{kill, stops_within};
use winddown_process::{Action, Ending, Reach, Signal, SpawnError, rules};

use super::*;

#[test]
fn a_child_that_is_only_asked_to_stop_is_left_running() {
    breaks(rules::LEFT_RUNNING, || async {
        healthy();
        at_the_stop(&mut tool()).await.signal(Signal::TERM).unwrap();
    });
}

#[test]
fn giving_up_is_allowed_after_a_refused_signal_but_not_before() {
    let body = |tries: bool| async move {
        Program::new("tool", Behaviour::cannot_be_signalled());
        let child = at_the_stop(&mut tool()).await;
        if tries {
            assert_eq!(child.signal(Signal::TERM).unwrap_err().raw_os_error(), Some(libc::EPERM));
        }
    };
    passes(move || body(true));
    breaks(rules::LEFT_RUNNING, move || body(false));
}

#[test]
fn a_daemon_may_be_left_running() {
    passes(|| async {
        healthy().may_outlive();
        at_the_stop(&mut tool()).await;
    });
}

#[test]
fn a_grandchild_that_survives_its_wrapper_is_left_running() {
    let failure = breaks(rules::LEFT_RUNNING, || async {
        Program::new("tool", Behaviour::leaves_grandchild());
        at_the_stop(&mut tool()).await.kill().await.unwrap();
    });
    assert_eq!(failure.message, "a child of tool was still running when the test body returned");
}

#[test]
fn sending_sigkill_is_enough_unless_the_test_asks_for_the_status() {
    let body = |must_be_reaped: bool| async move {
        let program = healthy();
        must_be_reaped.then(|| program.must_be_reaped());
        at_the_stop(&mut tool()).await.start_kill().unwrap();
    };
    assert!(passes(move || body(false)).to_string().contains("tool.sent SIGKILL"));
    breaks(rules::NOT_REAPED, move || body(true));
}

#[test]
fn a_saved_pid_must_not_be_signalled_after_the_reap() {
    breaks(rules::SIGNAL_AFTER_REAP, || async {
        Program::new("tool", Behaviour::may_end_at_any_moment());
        let mut child = tool().spawn().unwrap();
        let pid = child.id().unwrap() as i32;
        let monitor = tokio::spawn(async move { child.wait().await });
        shutdown_requested().await;
        let _ = winddown_process::kill(pid, Signal::KILL);
        monitor.await.unwrap().unwrap();
    });
}

#[test]
fn sweeping_a_group_that_may_be_empty_is_no_failure() {
    passes(|| async {
        healthy();
        let mut child = at_the_stop(tool().process_group(0)).await;
        let group = child.id().unwrap() as i32;
        child.kill().await.unwrap();
        assert_eq!(winddown_process::kill(-group, Signal::KILL).unwrap_err().raw_os_error(), Some(libc::ESRCH));
    });
}

#[test]
fn a_hang_does_not_hide_the_error_before_it() {
    let notes = |behaviour: Behaviour| {
        let failure = breaks(Rule::OVERRUN, move || {
            Program::new("tool", behaviour.clone());
            async {
                let _child = tool().spawn();
                shutdown_requested().await;
                stops_within(secs(1), std::future::pending::<()>()).await;
            }
        });
        failure.notes.concat()
    };
    assert!(notes(Behaviour::fails_to_spawn(SpawnError::NotFound)).starts_with("tool could not be spawned at 0ms: No"));
    assert_eq!(
        notes(Behaviour::crashes_early()),
        "tool had ended on its own at 2ms with code 1, after writing \"error: cannot open the input\" to stderr"
    );
    assert_eq!(notes(Behaviour::floods_output()), "tool is blocked writing to its stdout: the pipe is full");
}

#[test]
fn the_report_of_a_hang_names_the_line_that_waits() {
    let failure = breaks(Rule::OVERRUN, || async {
        healthy();
        stops_within(secs(1), at_the_stop(&mut tool()).await.wait()).await.unwrap();
    });
    let detail = failure.detail.unwrap();
    assert!(detail.contains("tool.wait") && detail.contains(&format!("{}:{}", file!(), line!() - 3)), "{detail}");
}

#[test]
fn a_killed_program_sends_no_signal_but_its_pipes_close() {
    passes(|| async {
        let (quiet, loud) = (healthy(), Program::new("loud", Behaviour::floods_output()));
        let children = [tool().kill_on_drop(true).spawn(), Command::new("loud").stdout(Stdio::piped()).spawn()];
        tokio::spawn(async move {
            let _held = children;
            std::future::pending::<()>().await;
        });
        sleep(secs(1)).await;
        shutdown_requested().await;
        kill().await;
        sleep(secs(1)).await;
        assert_eq!((quiet.ending(), quiet.spawns()[0].signals.len()), (Ending::StillRunning, 0));
        assert_eq!(loud.spawns()[0].exit, Some(winddown_process::Exit::Signal(Signal::PIPE)));
    });
}

#[test]
fn a_grandchild_that_its_wrapper_only_asked_to_stop_is_left_running() {
    let body = |relayed: Signal| async move {
        let relay = Action::on(Signal::TERM, [Action::SignalChildren(relayed), Action::Exit(0)]);
        let deaf = Action::Fork(Behaviour::ignores_sigterm().actions);
        // A sibling that has come and gone must not hide the other from the relay.
        Program::new("tool", Behaviour::new("relay", [relay, Action::fork([Action::Exit(0)]), deaf]));
        let mut child = at_the_stop(&mut tool()).await;
        child.signal(Signal::TERM).unwrap();
        child.wait().await.unwrap();
    };
    breaks(rules::LEFT_RUNNING, move || body(Signal::TERM));
    passes(move || body(Signal::KILL));
}

#[test]
fn a_child_that_cannot_be_killed_owes_its_status_once_it_has_ended() {
    breaks(rules::NOT_REAPED, || async {
        Program::new("tool", Behaviour::exits_before_stop().with_reach(Reach::Denied)).must_be_reaped();
        let _child = at_the_stop(&mut tool()).await;
        sleep(secs(2)).await;
    });
}

#[test]
fn the_report_of_a_hang_names_the_grandchild_that_holds_the_pipe() {
    let failure = breaks(Rule::OVERRUN, || async {
        Program::new("tool", Behaviour::leaves_grandchild());
        let mut child = at_the_stop(&mut tool()).await;
        child.kill().await.unwrap();
        stops_within(secs(1), child.wait_with_output()).await.unwrap();
    });
    let [killed, holder] = &failure.notes[..] else { panic!("{failure}") };
    assert!(
        killed.starts_with("tool was killed at") && killed.ends_with("(SIGKILL), and wrote no trailer"),
        "{failure}"
    );
    assert_eq!(holder, "a child of tool outlives its parent, and holds stdout open");
}

#[test]
fn a_kill_counts_the_children_that_it_orphans_and_init_reaps_the_dead_ones() {
    let orphaned = |has_ended: bool| {
        let summary = passes(move || async move {
            healthy();
            let mut child = at_the_stop(&mut tool()).await;
            let pid = child.id().unwrap() as i32;
            has_ended.then(|| child.start_kill());
            sleep(secs(1)).await;
            kill().await;
            assert_eq!(winddown_process::kill(pid, 0).is_err(), has_ended);
        });
        summary.times_decided("tool.orphaned") > 0
    };
    assert_eq!((orphaned(false), orphaned(true)), (true, false));
}
