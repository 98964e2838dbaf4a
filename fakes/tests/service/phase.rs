use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use tokio::time::{sleep, timeout};
use winddown_fakes::phase::{any_order, expect, hook};
use winddown_harness::shutdown_requested;

use super::*;

async fn two_phases() {
    expect("drain", ["http", "workers"]);
    expect("close", ["pool"]);
    shutdown_requested().await;
}

async fn runs(hooks: &'static [&'static str]) {
    two_phases().await;
    for name in hooks {
        hook(name, sleep(MS)).await;
    }
}

#[test]
fn hooks_of_one_phase_run_in_any_order_or_at_once() {
    passes(|| runs(&["workers", "unlisted", "http", "pool"]));
    passes(|| async {
        two_phases().await;
        tokio::join!(hook("http", sleep(SECOND)), hook("workers", sleep(MS)));
        hook("pool", async {}).await;
    });
}

#[test]
fn a_hook_ahead_of_its_phase_is_shown_as_a_diff() {
    let failure = breaks(Rule::OUT_OF_ORDER, || runs(&["workers", "pool", "http"]));
    assert_eq!(failure.message, "close/pool began while drain/http had not begun");
    assert!(failure.detail.unwrap().contains("drain/http"));
}

#[test]
fn a_phase_must_end_before_the_next_begins() {
    let failure = breaks(Rule::OUT_OF_ORDER, || async {
        two_phases().await;
        hook("http", async {}).await;
        tokio::join!(hook("workers", sleep(MS)), hook("pool", async {}));
    });
    assert_eq!(failure.message, "close/pool began while drain/workers was still running");
}

#[test]
fn each_hook_runs_exactly_once_and_to_its_end() {
    assert_eq!(breaks(Rule::NOT_ONCE, || runs(&["http", "http"])).message, "the hook `http` ran twice");
    assert_eq!(breaks(Rule::NOT_ONCE, || runs(&["http", "workers"])).message, "the hook `pool` never ran");
    breaks(Rule::VACUOUS, || runs(&[]));
    breaks(Rule::WORK_CUT_OFF, || async {
        runs(&["http", "workers"]).await;
        tokio::spawn(hook("pool", sleep(SECOND)));
        sleep(MS).await;
    });
}

#[test]
fn a_hook_that_times_out_is_a_counted_decision() {
    let summary = passes(|| async {
        runs(&["http", "workers"]).await;
        timeout(MS, hook("pool", sleep(SECOND))).await.unwrap_err();
    });
    assert_eq!(summary.times_decided("pool.abandoned"), summary.runs);
}

#[test]
fn the_search_tries_every_order_of_four_hooks_and_each_of_six_first() {
    let orders_of = |hooks: usize| {
        let orders = Arc::new(Mutex::new(BTreeSet::new()));
        let seen = orders.clone();
        passes(move || {
            seen.lock().unwrap().insert(any_order("close", 0..hooks));
            shutdown_requested()
        });
        std::mem::take(&mut *orders.lock().unwrap())
    };
    assert_eq!(orders_of(0).len(), 1);
    assert_eq!(orders_of(4).len(), 24);
    assert_eq!(orders_of(6).iter().map(|order| order[0]).collect::<BTreeSet<_>>().len(), 6);
    assert_eq!(any_order("close", 0..5), [0, 1, 2, 3, 4]);
}
