//! A binary of its own, because the timer's thread shows in the report of every test in the process.
#![cfg(target_os = "linux")]

use std::time::Duration;

use futures_timer::Delay;
use winddown_harness::{Search, shutdown_requested, stops_within};

#[test]
fn an_overrun_beside_a_timer_that_is_not_tokios_names_it() {
    // The thread starts with the first timer, and has taken its name by the time that fires.
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(Delay::new(Duration::from_millis(1)));
    let outcome = Search::new().run(|| async {
        shutdown_requested().await;
        stops_within(Duration::from_secs(900), Delay::new(Duration::from_secs(600))).await;
    });
    let report = outcome.unwrap_failed().to_string();
    assert!(report.contains("`futures-timer`, whose timers ignore the paused clock"), "{report}");
}
