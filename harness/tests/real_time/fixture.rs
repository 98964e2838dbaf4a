use std::future::{Future, pending};

use tokio::time::sleep;
use winddown_harness::fake::World;
use winddown_harness::{Fixture, Outcome, Rule, Search, shutdown_requested};

use crate::{Counter, ms};

/// Runs `body`, and checks that each set-up had its tear-down.
#[track_caller]
fn balanced<F: Future<Output = ()> + 'static>(search: Search, body: fn() -> F) -> Outcome {
    let (set_up, torn_down) = (Counter::default(), Counter::default());
    let (ups, downs) = (set_up.clone(), torn_down.clone());
    let outcome = search
        .set_up(move || std::future::ready(ups.add()))
        .tear_down(move |number| {
            assert_eq!(downs.add(), number, "a set-up began before the last tear-down");
            async {}
        })
        .run(move |_| body());
    assert!(set_up.get() > 0);
    assert_eq!(set_up.get(), torn_down.get());
    outcome
}

fn trivial(search: Search) -> Fixture<()> {
    search.runs(3).set_up(|| async {})
}

#[test]
fn the_tear_down_follows_a_pass_a_panic_and_a_hang() {
    balanced(Search::new().runs(5), shutdown_requested).unwrap_passed();
    assert_eq!(balanced(Search::new(), || async { panic!("oops") }).unwrap_failed().rule, Rule::PANIC);
    assert_eq!(balanced(Search::new(), pending::<()>).unwrap_failed().rule, Rule::HANG);
}

#[test]
fn the_tear_down_follows_a_run_whose_thread_is_blocked() {
    let blocked = || async { std::thread::sleep(ms(600_000)) };
    assert_eq!(balanced(Search::new().blocked_after(ms(1500)), blocked).unwrap_failed().rule, Rule::BLOCKED);
}

#[test]
fn the_program_is_gone_before_the_tear_down() {
    let fixture = Search::new().runs(3).set_up(|| async { std::sync::Arc::new(tokio::sync::Mutex::new(())) });
    fixture.tear_down(|lock| async move { assert!(lock.try_lock().is_ok()) }).check(|lock| async move {
        let held = lock.lock_owned().await;
        tokio::spawn(async move {
            let _held = held;
            pending::<()>().await;
        });
        shutdown_requested().await;
    });
}

#[test]
fn their_time_is_not_the_programs() {
    let search = Search::new().real_time().replay(winddown_harness::Script::new().stop());
    let summary = search.set_up(|| sleep(ms(400))).tear_down(|()| sleep(ms(400))).run(|()| async {
        assert!(World::current().now() < ms(400));
        shutdown_requested().await;
    });
    assert!(summary.unwrap_passed().slowest_stop < ms(400));
}

#[test]
fn a_panic_in_a_tear_down_fails_the_run_and_the_next_tear_down_is_still_called() {
    let cleaned = Counter::default();
    let cleaning = cleaned.clone();
    let failure = trivial(Search::new())
        .tear_down(|()| async { panic!("a row is left") })
        .tear_down(move |()| {
            cleaning.add();
            async {}
        })
        .run(|()| shutdown_requested())
        .unwrap_failed();
    assert_eq!((failure.rule, &*failure.message), (Rule::TEAR_DOWN, "the tear-down panicked: a row is left"));
    assert!(failure.replay.is_some() && cleaned.get() > 0);
}

#[test]
fn a_set_up_that_fails_ends_the_search_and_keeps_an_earlier_failure() {
    let runs = Counter::default();
    let counted = runs.clone();
    let set_up = move || std::future::ready(counted.add() == 0 || panic!("the table exists"));
    let failure = Search::new().set_up(set_up).run(|_| async { panic!("oops") }).unwrap_failed();
    assert_eq!((failure.rule, failure.also[0].rule, runs.get()), (Rule::SET_UP, Rule::PANIC, 2), "{failure}");
}

#[test]
fn one_that_never_finishes_is_named() {
    let search = Search::new().blocked_after(ms(1000));
    let set_up = search.clone().set_up(pending::<()>).run(|()| shutdown_requested()).unwrap_failed();
    assert_eq!(set_up.message, "the set-up had not finished after 1s");
    let tear_down = trivial(search).tear_down(|()| pending()).run(|()| shutdown_requested()).unwrap_failed();
    assert_eq!(tear_down.message, "the tear-down had not finished after 1s");
}
