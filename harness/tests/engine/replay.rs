//! Replays of a script, and of a token from the environment.

use std::process::Command;

use tokio::time::sleep;
use winddown_harness::*;

use super::*;

#[test]
fn a_replay_waits_for_its_trigger_long_after_the_program_seems_quiet() {
    let outcome = Search::new().replay(Script::new().wait_for("expiry").stop()).run(|| async {
        spawn_ticker(secs(1));
        tokio::spawn(async {
            sleep(secs(600)).await;
            mark("expiry");
        });
        shutdown_requested().await;
        panic!("at the expiry");
    });
    assert!(outcome.unwrap_broken(Rule::PANIC).story.iter().any(|entry| entry.event == "expiry"));
}

#[test]
fn a_replay_whose_runs_differ_is_retried_for_a_rare_coin() {
    let runs = Counter::default();
    let outcome = Search::new().replay(Script::new().stop()).run(move || {
        runs.add();
        let run = runs.get();
        async move {
            mark(if run == 2 { "heads" } else { "tails" });
            shutdown_requested().await;
            assert_ne!(run, 300);
        }
    });
    outcome.unwrap_broken(Rule::PANIC);
}

#[test]
fn one_replayed_run_need_not_reach_what_a_search_must() {
    let outcome = Search::new().replay(Script::new().stop()).run(|| {
        expect_reached("rare");
        shutdown_requested()
    });
    outcome.unwrap_passed();
}

#[test]
#[ignore = "the new process of the tests below"]
fn two_searches() {
    let step = if std::env::var_os("RENAMED").is_some() { "other" } else { "step" };
    let has_coin = std::env::var_os("COIN").is_some();
    for fails in [false, true] {
        static TOSSES: AtomicUsize = AtomicUsize::new(0);
        let outcome = Search::new().run(move || async move {
            mark(if fails && has_coin && TOSSES.fetch_add(1, SeqCst) < 3 { "tails" } else { "heads" });
            let task = tokio::spawn(async move {
                sleep(ms(5)).await;
                mark(step);
            });
            shutdown_requested().await;
            assert!(!(fails && task.is_finished() && step == "step"));
        });
        println!("{outcome}\n===");
    }
}

/// What each of [`two_searches`] prints.
fn with(variables: &[(&str, &str)]) -> Vec<String> {
    let mut process = Command::new(std::env::current_exe().unwrap());
    process.args(["--ignored", "--exact", "--nocapture", "replay::two_searches"]).envs(variables.iter().copied());
    String::from_utf8(process.output().unwrap().stdout).unwrap().split("===").map(str::to_owned).collect()
}

fn token() -> String {
    let report = &with(&[])[1];
    report.split_once("WINDDOWN_REPLAY=").and_then(|(_, rest)| rest.split_once(' ')).expect(report).0.to_owned()
}

#[test]
fn a_token_is_retried_until_a_coin_gives_the_very_story_that_it_was_made_from() {
    let report = &with(&[("WINDDOWN_REPLAY", &token()), ("COIN", "1")])[1];
    assert!(report.contains("marks heads") && !report.contains("not quite the story"), "{report}");
}

#[test]
fn a_token_replays_its_own_search_only_and_a_stale_one_is_a_note() {
    let token = &*token();
    let replayed = with(&[("WINDDOWN_REPLAY", token)]);
    assert!(!replayed[0].contains("replayed one ordering") && replayed[1].contains(token), "{replayed:?}");
    let stale = &with(&[("WINDDOWN_REPLAY", token), ("RENAMED", "1")])[1];
    assert!(stale.contains("the token is stale"), "{stale}");
}

#[test]
fn every_variable_of_the_manual_is_accepted() {
    let variables = [
        ("WINDDOWN_SEED", "7"),
        ("WINDDOWN_THREADS", "2"),
        ("WINDDOWN_RUNS", "33"),
        ("WINDDOWN_HTML", "pages"),
        ("WINDDOWN_FAILURES", "off"),
    ];
    let summary = &with(&variables)[0];
    assert!(summary.contains("33 runs"), "{summary}");
}
