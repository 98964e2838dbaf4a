//! The program's `tracing` events in the story of a failure.

#![cfg(feature = "tracing")]

use winddown_harness::report::EntryKind;
use winddown_harness::{Failure, Rule, Search, Work, logs, shutdown_requested};

async fn forgets_a_job() {
    tokio::spawn(async {
        tracing::info!(job = 7, "picked up");
        Work::new("job").run(7).await
    });
    shutdown_requested().await;
    tracing::debug!("not waiting");
    tracing::warn!("goodbye\nfor now");
}

fn lines(failure: &Failure) -> Vec<String> {
    failure.story.iter().map(|entry| format!("{}: {}", entry.who, entry.what)).collect()
}

#[test]
fn events_take_their_place_in_the_story_and_the_failure_still_replays() {
    let failure = Search::new().run(forgets_a_job).unwrap_broken(Rule::WORK_CUT_OFF);
    let story = lines(&failure);
    let at = |line: &str| story.iter().position(|known| known == line).unwrap_or_else(|| panic!("{failure}"));
    assert_eq!(at("task 1: INFO picked up job=7") + 1, at("task 1: starts job on #7"));
    assert!(at("stop: shutdown requested") < at("test: WARN goodbye\nfor now"));
    let logged: Vec<_> = failure.story.iter().filter(|entry| entry.kind == EntryKind::Log).collect();
    assert_eq!(logged.len(), 2);
    assert!(logged[0].site.as_ref().unwrap().starts_with(file!()));
    assert_eq!(failure.recurrence, None);
    Search::new().replay(failure.script.unwrap()).run(forgets_a_job).unwrap_failed();
}

#[test]
fn a_test_can_ask_for_debug_events() {
    let outcome = Search::new().run(|| {
        logs::show(logs::Level::DEBUG);
        forgets_a_job()
    });
    let failure = outcome.unwrap_broken(Rule::WORK_CUT_OFF);
    assert!(lines(&failure).contains(&"test: DEBUG not waiting".to_owned()), "{failure}");
}
