//! What follows the return of the test body.

use tokio::time::sleep;
use winddown_harness::fake::{Stage, World};
use winddown_harness::*;

use super::*;

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0()
    }
}

#[test]
fn a_leftover_that_panics_breaks_nothing() {
    passes(|| async {
        let _lingers = CloseCheck::new("page");
        let (sender, receiver) = tokio::sync::oneshot::channel::<()>();
        tokio::spawn(async move { receiver.await.unwrap() });
        shutdown_requested().await;
        drop(sender);
    });
}

#[test]
fn the_destructors_of_leftovers_run_before_the_last_judgement() {
    let dropped_in_time = |is_kept: bool| {
        Search::new().run(move || async move {
            let (world, cleaned) = (World::current(), Counter::default());
            let (seen, counter) = (world.clone(), cleaned.clone());
            let guard = OnDrop(move || counter.set(seen.is_dropping_tasks() as usize));
            tokio::spawn(async move {
                let _guard = if is_kept { Err(std::mem::ManuallyDrop::new(guard)) } else { Ok(guard) };
                std::future::pending::<()>().await
            });
            tokio::task::yield_now().await;
            sleep(ms(1)).await;
            world.clone().on(Stage::Dropped, move || {
                if cleaned.get() == 0 {
                    world.fail(Violation::new(Rule::LEFT_OPEN, "no destructor ran"));
                }
            });
            shutdown_requested().await;
        })
    };
    dropped_in_time(false).unwrap_passed();
    dropped_in_time(true).unwrap_broken(Rule::LEFT_OPEN);
}

#[test]
fn a_destructor_that_runs_at_the_exit_may_not_use_what_is_closed() {
    breaks(Rule::USE_AFTER_CLOSE, || async {
        let pool = CloseCheck::new("pool");
        let user = pool.clone();
        let guard = OnDrop(move || user.touch());
        tokio::spawn(async move {
            let _guard = guard;
            std::future::pending::<()>().await
        });
        shutdown_requested().await;
        pool.close();
    });
}

/// Hands the last write to a task, beside a check that has leftovers run on.
fn write_at_the_stop(awaits: bool, touches: bool) -> Outcome {
    let search = Search::new().runs(20).set_up(async || Counter::default());
    search.tear_down(async |written| assert_eq!(written.get(), 1)).run(move |written| async move {
        let page = CloseCheck::new("page");
        shutdown_requested().await;
        let writer = tokio::spawn(async move { written.add() });
        if awaits {
            writer.await.unwrap();
        }
        page.close();
        tokio::spawn(async move { touches.then(|| page.touch()) });
    })
}

#[test]
fn a_leftover_cures_nothing_that_a_tear_down_checks() {
    write_at_the_stop(false, false).unwrap_broken(Rule::TEAR_DOWN);
    write_at_the_stop(true, false).unwrap_passed();
}

#[test]
fn a_leftover_still_shows_a_use_after_close_beside_a_tear_down() {
    write_at_the_stop(true, true).unwrap_broken(Rule::USE_AFTER_CLOSE);
}

#[test]
fn a_panic_in_the_last_judgement_is_reported() {
    let failure = breaks(Rule::PANIC, || async {
        World::current().on(Stage::Dropped, || panic!("left a lock file"));
        shutdown_requested().await;
    });
    assert!(failure.message.ends_with("left a lock file"), "{failure}");
}

#[test]
fn a_tear_downs_failure_is_not_hidden_by_the_set_up_that_trips_over_it() {
    let set_ups = Counter::default();
    let set_up = move || {
        set_ups.add();
        assert_eq!(set_ups.get(), 1);
        async {}
    };
    let outcome =
        Search::new().set_up(set_up).tear_down(async |()| panic!("not flushed")).run(|()| shutdown_requested());
    assert_eq!(outcome.unwrap_broken(Rule::SET_UP).also[0].rule, Rule::TEAR_DOWN);
}
