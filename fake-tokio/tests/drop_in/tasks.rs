use std::collections::BTreeSet;

use tokio::sync::mpsc;
use tokio::task::{JoinSet, LocalSet, spawn_local, yield_now};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use winddown::fake::Shared;
use winddown::{Rule, Search, shutdown_requested, stops_within};

use crate::{Counter, SECOND, breaks, passes};

/// The flusher counts on the writer, which was spawned first, to hear of the stop first.
macro_rules! flush_after_write {
    ($spawn:path) => {
        || async {
            let (stop, written) = (CancellationToken::new(), Counter::default());
            shutdown_requested().await;
            stop.cancel();
            let (token, count) = (stop.clone(), written.clone());
            let writer =
                $spawn(async move { token.run_until_cancelled(sleep(SECOND)).await.or(Some(_ = count.add())) });
            let flusher = $spawn(async move { written.get() });
            writer.await.unwrap();
            assert_eq!(flusher.await.unwrap(), 1, "flushed before the last write");
        }
    };
}

#[test]
fn a_bug_in_task_order_is_found_only_through_the_drop_in() {
    assert!(!passes(flush_after_write!(tokio::real::spawn)).level.drop_in);
    let failure = breaks(Rule::PANIC, flush_after_write!(tokio::spawn));
    assert!(failure.to_string().contains("flushed before the last write"), "{failure}");
    assert!(failure.story.iter().any(|entry| entry.who.starts_with("tasks.rs:")), "{failure}");
}

async fn finishing_order(wait: bool) -> Vec<usize> {
    let order = Shared::<Vec<usize>>::default();
    let task = |number| {
        let order = order.clone();
        async move {
            if wait {
                sleep(SECOND).await;
            }
            order.lock().push(number);
        }
    };
    (0..3).map(task).collect::<JoinSet<()>>().join_all().await;
    order.lock().clone()
}

#[test]
fn a_join_set_and_timers_due_together_go_in_every_order() {
    for wait in [false, true] {
        let orders = Shared::<BTreeSet<Vec<usize>>>::default();
        let seen = orders.clone();
        passes(move || {
            let seen = seen.clone();
            async move {
                shutdown_requested().await;
                let order = finishing_order(wait).await;
                seen.lock().insert(order);
            }
        });
        assert_eq!(orders.lock().len(), 6, "{orders:?}");
    }
}

#[test]
fn local_tasks_are_ordered_too() {
    breaks(Rule::PANIC, || async {
        shutdown_requested().await;
        let count = Counter::default();
        let add = |count: Counter| spawn_local(async move { count.add() });
        let race = async {
            let (first, _second) = (add(count.clone()), add(count.clone()));
            assert_eq!(first.await.unwrap(), 0);
        };
        LocalSet::new().run_until(race).await;
    });
}

#[test]
fn a_held_task_never_misses_a_timeout() {
    passes(|| async {
        let (sender, mut receiver) = mpsc::channel(1);
        for _ in 0..4 {
            let sender = sender.clone();
            tokio::spawn(async move {
                for _ in 0..5 {
                    yield_now().await;
                    sender.send(()).await.unwrap();
                }
            });
        }
        shutdown_requested().await;
        for _ in 0..20 {
            timeout(SECOND / 1000, receiver.recv()).await.expect("a runnable task was starved");
        }
    });
}

#[test]
fn a_held_task_gets_its_turn_beside_one_that_never_waits() {
    let body = || async {
        shutdown_requested().await;
        let done = Counter::default();
        let seen = done.clone();
        let spinner = tokio::spawn(async move {
            while seen.get() == 0 {
                yield_now().await;
            }
        });
        tokio::spawn(async move { done.add() });
        stops_within(SECOND / 1000, spinner).await.unwrap();
    };
    Search::new().runs(100).run(body).unwrap_passed();
}

#[test]
fn block_in_place_works_in_a_run() {
    passes(|| async {
        shutdown_requested().await;
        assert_eq!(tokio::spawn(async { tokio::task::block_in_place(|| 7) }).await.unwrap(), 7);
    });
}

#[test]
fn a_task_is_interrupted_between_two_sends_only_when_the_test_allows_it() {
    async fn pairs(allow: bool) {
        if allow {
            winddown::allow_task_holds();
        }
        shutdown_requested().await;
        let (sender, mut receiver) = mpsc::channel(2);
        tokio::spawn(async move { (sender.send("head").await, sender.send("body").await) });
        receiver.recv().await;
        assert_eq!(receiver.try_recv(), Ok("body"));
    }
    passes(|| pairs(false));
    let failure = breaks(Rule::PANIC, || pairs(true));
    assert!(failure.notes[0].contains("this needed `allow_task_holds`"), "{failure}");
}
