//! A binary of its own, because the timer's thread shows in the report of every test in the process.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::time::Duration;

use futures_timer::Delay;
use winddown_harness::{Rule, Search, shutdown_requested, stops_within};

const BOUND: Duration = Duration::from_secs(900);

#[test]
fn waiting_for_a_timer_that_is_not_tokios_is_a_limit_of_ours() {
    let outcome = Search::new().run(|| async {
        shutdown_requested().await;
        stops_within(BOUND, tokio::spawn(async { Delay::new(BOUND / 2).await })).await.unwrap();
    });
    let failure = outcome.unwrap_failed();
    assert_eq!(failure.rule, Rule::UNSUPPORTED, "{failure}");
    assert!(failure.message.contains("timer from `futures-timer`"), "{failure}");
}

#[test]
fn a_real_overrun_stands_beside_the_timer_of_another_test() {
    let _pending = Delay::new(BOUND);
    let outcome = Search::new().run(|| async {
        shutdown_requested().await;
        stops_within(BOUND, tokio::time::sleep(2 * BOUND)).await;
    });
    let failure = outcome.unwrap_failed();
    assert_eq!(failure.rule, Rule::OVERRUN, "{failure}");
}
