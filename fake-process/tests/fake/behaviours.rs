//! The ready-made behaviours, and one stop routine against them all.

use std::os::unix::process::ExitStatusExt;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::{sleep, timeout};
use winddown_harness::stops_within;
use winddown_process::{Action, Ending, Signal, Stream, kill, rules};

use super::*;

/// The one precaution that a stop routine leaves out.
#[derive(Clone, Copy, PartialEq)]
enum Omits {
    Nothing,
    Group,
    Escalation,
    LastBound,
    Trailer,
    Stderr,
}

async fn record(omits: Omits) -> Ending {
    let mut command = Command::new("tool");
    let Ok(mut child) = command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn() else {
        shutdown_requested().await;
        return Ending::NeverStarted;
    };
    let (mut stdout, pid) = (BufReader::new(child.stdout.take().unwrap()), child.id().unwrap() as i32);
    if let Some(mut stderr) = child.stderr.take_if(|_| omits != Omits::Stderr) {
        tokio::spawn(async move { tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await });
    }
    let mut text = String::new();
    stdout.read_line(&mut text).await.unwrap();
    let mut trailer =
        tokio::spawn(async move { stdout.read_to_string(&mut text).await.is_ok() && text.ends_with("trailer\n") });
    shutdown_requested().await;

    let target = if omits == Omits::Group { pid } else { -pid };
    let patience = |omitted| if omits == omitted { secs(3600) } else { secs(5) };
    stops_within(secs(30), async {
        let _ = kill(target, Signal::INT);
        let mut has_trailer = timeout(patience(Omits::Escalation), &mut trailer).await;
        if has_trailer.is_err() {
            let _ = kill(target, Signal::KILL);
            has_trailer = timeout(patience(Omits::LastBound), trailer).await;
        }
        let Ok(has_trailer) = has_trailer else { return Ending::StillRunning };
        let status = child.wait().await.unwrap();
        match status.signal() {
            Some(_) => Ending::Killed,
            None if has_trailer.unwrap() || (omits == Omits::Trailer && status.success()) => Ending::Stopped,
            None => Ending::OnItsOwn,
        }
    })
    .await
}

async fn against_them_all(omits: Omits) -> String {
    let program = Program::any("tool").must_be_reaped();
    program.expect_ending(record(omits).await);
    format!("{}: {}", program.spawns()[0].behaviour, program.ending())
}

#[test]
fn a_careful_stop_passes_them_all_and_each_ends_as_its_name_says() {
    let expected = [
        "bad-format: never started",
        "cannot-be-signalled: is still running",
        "crashes-early: ended on its own",
        "exits-before-stop: ended on its own",
        "exits-before-stop: stopped on request",
        "ffmpeg: stopped on request",
        "floods-output: stopped on request",
        "ignores-sigint: was killed",
        "ignores-sigterm: stopped on request",
        "invalid-input: never started",
        "leaves-grandchild: was killed",
        "may-end-at-any-moment: ended on its own",
        "may-end-at-any-moment: stopped on request",
        "not-found: never started",
        "permission-denied: never started",
        "runs-until-signalled: stopped on request",
        "slow-to-become-ready: stopped on request",
        "slow-to-exit: stopped on request",
        "slow-to-exit: was killed",
        "slow-to-install-handler: stopped on request",
        "survives-sigkill: is still running",
        "too-many-processes: never started",
    ];
    assert_eq!(results(Search::new(), || against_them_all(Omits::Nothing)), expected);
}

#[test]
fn trying_them_all_finds_each_precaution_that_is_left_out() {
    for (omits, rule) in [
        (Omits::Group, rules::MISREPORTED),
        (Omits::Escalation, Rule::OVERRUN),
        (Omits::LastBound, Rule::OVERRUN),
        (Omits::Trailer, rules::MISREPORTED),
    ] {
        breaks(rule, move || async move { drop(against_them_all(omits).await) });
    }
    let seen = results(Search::new(), || against_them_all(Omits::Stderr));
    assert!(seen.iter().any(|result| result == "floods-output: was killed"), "{seen:?}");
}

fn ffmpeg_after(input: &'static str, signals: &'static [Signal]) -> Vec<String> {
    results(Search::new(), move || async move {
        let program = Program::new("tool", Behaviour::ffmpeg());
        let mut child = at_the_stop(&mut tool()).await;
        child.stdin.as_mut().unwrap().write_all(input.as_bytes()).await.unwrap();
        for signal in signals {
            child.signal(*signal).unwrap();
            sleep(Duration::from_millis(50)).await;
        }
        let output = child.wait_with_output().await.unwrap();
        assert_eq!(program.spawns()[0].wrote_trailer, output.stdout == b"trailer\n");
        format!("{}, {}, {} bytes", program.ending(), output.status.code().unwrap(), output.stdout.len())
    })
}

#[test]
fn ffmpeg_finishes_on_q_or_a_signal_and_a_second_signal_cuts_its_trailer() {
    assert_eq!(ffmpeg_after("q", &[]), ["stopped on request, 0, 8 bytes"]);
    assert_eq!(ffmpeg_after("", &[Signal::INT]), ["stopped on request, 255, 8 bytes"]);
    let twice = ffmpeg_after("", &[Signal::INT, Signal::INT]);
    assert_eq!(twice, ["stopped on request, 255, 8 bytes", "was killed, 255, 0 bytes"]);
}

#[test]
fn a_wrapper_can_pass_a_signal_on_and_wait() {
    passes(|| async {
        let inner = Behaviour::runs_until_signalled().actions;
        let relay = [Action::SignalChildren(Signal::TERM), Action::WaitForChildren, Action::Exit(0)];
        let wrapper = Behaviour::new("relay", [Action::on(Signal::TERM, relay), Action::Fork(inner)]);
        let program = Program::new("tool", wrapper.with_trailer(Stream::Stdout, "bye"));
        let child = at_the_stop(&mut tool()).await;
        child.signal(Signal::TERM).unwrap();
        assert_eq!(child.wait_with_output().await.unwrap().stdout, b"bye");
        program.expect_ending(Ending::Stopped);
    });
}

#[test]
fn a_killed_wrapper_may_be_reported_as_stopped_only_if_its_child_was() {
    let body = |signal| async move {
        let program = Program::new("tool", Behaviour::leaves_grandchild());
        let child = at_the_stop(tool().process_group(0)).await;
        kill(-(child.id().unwrap() as i32), signal).unwrap();
        child.wait_with_output().await.unwrap();
        program.expect_ending(Ending::Killed);
        program.expect_ending(Ending::Stopped);
    };
    passes(move || body(Signal::INT));
    breaks(rules::MISREPORTED, move || body(Signal::KILL));
}

#[test]
fn each_ready_made_behaviour_is_found_by_its_name() {
    for behaviour in Behaviour::all() {
        assert_eq!(behaviour.to_string().parse(), Ok(behaviour));
    }
    let error = |name: &str| name.parse::<Behaviour>().unwrap_err().to_string();
    assert_eq!(error("ignore_sigint"), r#"no behaviour is called "ignore_sigint"; did you mean "ignores-sigint"?"#);
    assert!(error("x").contains("the names are runs-until-signalled, may-end-at-any-moment,"));
}
