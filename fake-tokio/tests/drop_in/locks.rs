use std::future::{poll_fn, ready};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use tokio::sync::{Mutex, RwLock};
use tokio::task::JoinSet;
use winddown::{Rule, shutdown_requested};

use crate::{Counter, breaks, passes};

/// Checks the flag under one lock and sets it under another.
async fn close_carelessly(closed: &Mutex<bool>, closes: &Counter) {
    if !*closed.lock().await {
        *closed.lock().await = true;
        closes.add();
    }
}

async fn two_closers(careful: bool) {
    let (closed, closes, mut closers) = (Arc::new(Mutex::new(false)), Counter::default(), JoinSet::new());
    shutdown_requested().await;
    for _ in 0..2 {
        let (closed, closes) = (closed.clone(), closes.clone());
        closers.spawn(async move {
            if !careful {
                close_carelessly(&closed, &closes).await;
            } else if !std::mem::replace(&mut *closed.lock_owned().await, true) {
                closes.add();
            }
        });
    }
    closers.join_all().await;
    assert_eq!(closes.get(), 1, "closed twice");
}

#[test]
fn another_task_gets_in_between_two_free_locks() {
    let failure = breaks(Rule::PANIC, || two_closers(false));
    assert!(failure.story.iter().any(|entry| entry.what.contains("overtaken just before this lock")), "{failure}");
    passes(|| two_closers(true));
}

#[test]
fn a_task_from_another_crate_is_preempted_at_our_lock() {
    breaks(Rule::PANIC, || async {
        let (count, tracker) = (Arc::new(RwLock::new(0)), tokio_util::task::TaskTracker::new());
        shutdown_requested().await;
        for count in [count.clone(), count.clone()] {
            tracker.spawn(async move {
                let seen = *count.read().await;
                *count.write().await = seen + 1;
            });
        }
        tracker.close();
        tracker.wait().await;
        assert_eq!(*count.read().await, 2);
    });
}

#[test]
fn branches_of_one_task_never_interleave_at_a_free_lock() {
    let summary = passes(|| async {
        let (closed, closes) = (Mutex::new(false), Counter::default());
        shutdown_requested().await;
        tokio::join!(close_carelessly(&closed, &closes), close_carelessly(&closed, &closes));
        assert_eq!(closes.get(), 1);
    });
    assert_eq!(summary.decisions, []);
}

#[test]
fn nor_do_they_under_a_combinator_from_another_crate() {
    passes(|| async {
        let (closed, closes) = (Mutex::new(false), Counter::default());
        shutdown_requested().await;
        tokio::real::join!(close_carelessly(&closed, &closes), close_carelessly(&closed, &closes));
        assert_eq!(closes.get(), 1);
    });
}

#[test]
fn a_free_lock_is_never_seen_as_taken() {
    let summary = passes(|| async {
        let lock = Mutex::new(());
        shutdown_requested().await;
        assert!(tokio::select! { biased; _ = lock.lock() => true, () = ready(()) => false });
        let at_once = pin!(lock.lock()).poll(&mut Context::from_waker(Waker::noop())).is_ready();
        assert!(at_once);
    });
    assert!(summary.times_decided("test.impossible order abandoned") > 0, "{summary}");
}

#[test]
fn no_other_branch_wins_while_a_kept_future_stands_at_a_free_lock() {
    passes(|| async {
        let lock = Mutex::new(());
        shutdown_requested().await;
        let mut kept = pin!(lock.lock());
        let locked = tokio::select! { biased; _ = &mut kept => true, () = ready(()) => false };
        assert!(locked);
    });
}

#[test]
fn an_abort_never_strikes_at_a_free_lock() {
    passes(|| async {
        let (steps, lock) = (Counter::default(), Mutex::new(()));
        let taken = steps.clone();
        shutdown_requested().await;
        let task = tokio::spawn(async move {
            taken.add();
            drop(lock.lock().await);
            taken.add();
        });
        tokio::task::yield_now().await;
        task.abort();
        let _ = task.await;
        assert_ne!(steps.get(), 1);
    });
}

#[test]
fn waiters_keep_their_place_in_the_queue() {
    passes(|| async {
        let lock = Mutex::new(());
        shutdown_requested().await;
        let held = lock.lock().await;
        let (mut first, mut second) = (Box::pin(lock.lock()), Box::pin(lock.lock()));
        assert!(poll_fn(|cx| Poll::Ready(first.as_mut().poll(cx).is_pending())).await);
        drop(held);
        assert!(poll_fn(|cx| Poll::Ready(second.as_mut().poll(cx).is_pending())).await);
    });
}
