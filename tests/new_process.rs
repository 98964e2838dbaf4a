//! What a user sees from `cargo test`: each case runs an ignored test of this binary in a new process.

use std::collections::HashMap;
use std::process::Command;
use std::time::Duration;

use tokio::time::{interval, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown::Queue;
use winddown::broker::Client;

/// Has `late-reply` unless `FIXED` is set, and tosses coins that are not ours: `select!`, and a `HashMap`'s order.
async fn pump(client: Client, stop: CancellationToken, handlers: TaskTracker) {
    let routes: HashMap<_, _> = ["images", "mail", "video"].into_iter().zip(1..).collect();
    let mut ticks = interval(Duration::from_millis(10));
    while !stop.is_cancelled() {
        let mut receive = std::pin::pin!(client.receive());
        let received = loop {
            tokio::select! {
                _ = ticks.tick() => {}
                received = &mut receive => break received,
            }
        };
        let Ok(Some(message)) = received else { continue };
        let (client, pause) = (client.clone(), routes.values().next().copied().unwrap_or(0));
        handlers.spawn(async move {
            sleep(Duration::from_millis(pause)).await;
            let _ = client.delete(&message).await;
        });
    }
}

#[winddown::test(runs = 12)]
#[ignore = "run by the tests below"]
async fn subject() {
    let jobs = Queue::new("jobs");
    jobs.send("resize photo");
    let (stop, handlers) = (CancellationToken::new(), TaskTracker::new());
    tokio::spawn(sleep(Duration::from_secs(600)));
    let pump = tokio::spawn(pump(jobs.client(), stop.clone(), handlers.clone()));

    winddown::shutdown_requested().await;
    stop.cancel();
    if std::env::var_os("FIXED").is_some() {
        pump.await.unwrap();
    }
    handlers.close();
    winddown::stops_within(Duration::from_secs(30), handlers.wait()).await;
}

#[winddown::test]
#[ignore = "run by the tests below"]
async fn erring() -> Result<(), String> {
    winddown::shutdown_requested().await;
    Err("disk full".into())
}

#[winddown::test]
#[ignore = "run by the tests below"]
async fn weakened() {
    winddown::fake::World::current().caveat("the disk was not checked");
    winddown::shutdown_requested().await;
}

/// Whether the test passed, and all that it printed.
fn run(test: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "--nocapture", test]).envs(variables.iter().copied());
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

fn token(report: &str) -> &str {
    let line = report.lines().find_map(|line| line.strip_prefix("replay: WINDDOWN_REPLAY="));
    let (token, command) = line.and_then(|line| line.split_once(' ')).unwrap_or_else(|| panic!("{report}"));
    assert!(command.starts_with("cargo test ") && command.ends_with(" subject"), "{command}");
    token
}

fn story(report: &str) -> Vec<&str> {
    report.lines().skip_while(|line| !line.contains("time  who")).take_while(|line| !line.is_empty()).collect()
}

#[test]
fn the_printed_token_replays_the_story_and_passes_after_the_fix() {
    let (passed, report) = run("subject", &[]);
    assert!(
        !passed && report.contains("stranded message: jobs #1") && report.contains("tests/new_process.rs:"),
        "{report}"
    );
    let replay = ("WINDDOWN_REPLAY", token(&report));
    for _ in 0..3 {
        let (passed, replayed) = run("subject", &[replay]);
        assert!(!passed && story(&report).len() > 3);
        assert_eq!(story(&replayed), story(&report));
    }
    let (passed, summary) = run("subject", &[replay, ("FIXED", "1")]);
    assert!(passed && summary.contains("replayed one ordering"), "{summary}");
}

#[test]
fn a_returned_error_is_reported_once_with_no_other_runs_panics() {
    let (passed, report) = run("erring", &[("RUST_BACKTRACE", "1")]);
    assert!(!passed);
    assert_eq!((report.matches("disk full").count(), report.matches("panicked").count()), (1, 1), "{report}");
}

#[test]
fn a_bad_variable_is_named_with_its_cure() {
    for (variable, cure) in [
        (("WINDDOWN_REPLY", "x"), "Did you mean WINDDOWN_REPLAY?"),
        (("WINDDOWN_REPLAY", "w:jobs.hidden:1,i,s"), "the token is damaged"),
        (("WINDDOWN_RUNS", "many"), "expected a whole number"),
        (("WINDDOWN_SHARD", "0/2"), "such as 2/4"),
    ] {
        let (passed, report) = run("subject", &[variable]);
        assert!(!passed && report.contains(variable.0) && report.contains(cure), "{report}");
    }
}

#[test]
fn a_note_that_weakens_a_pass_shows_though_output_is_captured() {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--ignored", "--exact", "weakened"]).env_remove("RUST_TEST_NOCAPTURE").output().unwrap();
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stdout).contains("passed 500 runs"));
    assert_eq!(String::from_utf8_lossy(&output.stderr), "winddown: weakened passed, but the disk was not checked\n");
}
