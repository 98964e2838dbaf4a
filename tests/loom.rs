//! The checks inside loom, on bugs that need two threads inside one poll, or weak memory.
#![cfg(feature = "loom")]

use std::sync::Arc;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use loom::sync::atomic::{AtomicBool, AtomicUsize, fence};
use loom::sync::{Condvar, Mutex};
use loom::thread;
use winddown::{CloseCheck, Failure, Ledger, Rule, expect_once, mark};

fn check(body: impl Fn() + Send + Sync + 'static) -> Result<u64, Box<Failure>> {
    winddown::loom::run(&loom::model::Builder::new(), body)
}

#[track_caller]
fn breaks(rule: Rule, body: impl Fn() + Send + Sync + 'static) -> Box<Failure> {
    let failure = check(body).unwrap_err();
    println!("{failure}");
    assert_eq!(failure.rule, rule, "{failure}");
    failure
}

/// The worker checks the flag and then waits. Unless the stop takes the lock, its notice can fall between the two.
fn stop_a_sleeping_worker(takes_the_lock: bool) {
    let shared = Arc::new((AtomicBool::new(false), Mutex::new(()), Condvar::new()));
    let theirs = shared.clone();
    let worker = thread::spawn(move || {
        let (stopping, lock, wake_up) = &*theirs;
        let mut guard = lock.lock().unwrap();
        while !stopping.load(SeqCst) {
            mark("goes to sleep");
            guard = wake_up.wait(guard).unwrap();
        }
    });
    let (stopping, lock, wake_up) = &*shared;
    let guard = takes_the_lock.then(|| lock.lock().unwrap());
    stopping.store(true, SeqCst);
    drop(guard);
    mark("notifies");
    wake_up.notify_all();
    worker.join().unwrap();
}

#[test]
fn a_wake_up_between_the_check_and_the_wait_is_lost() {
    let failure = breaks(Rule::HANG, || stop_a_sleeping_worker(false));
    assert!(failure.story.iter().any(|entry| entry.who == "thread 1"), "{failure}");
    check(|| stop_a_sleeping_worker(true)).unwrap();
}

/// The worker queues an item and then says that it is done. The stop flushes what is queued once it sees that.
fn flush_when_done(publish: Ordering, observe: Ordering) {
    let ledger = Ledger::new("batch");
    let shared = Arc::new((AtomicUsize::new(0), AtomicBool::new(false)));
    let (theirs, accepted) = (shared.clone(), ledger.clone());
    thread::spawn(move || {
        let (queued, done) = &*theirs;
        queued.store(1, Relaxed);
        accepted.accept(0);
        done.store(true, publish);
    });
    let (queued, done) = &*shared;
    while !done.load(observe) {
        thread::yield_now();
    }
    // This check comes between the two loads, and the worker's between its stores. Neither may hide the bug.
    mark("flushes");
    (0..queued.load(Relaxed)).for_each(|item| ledger.complete(item));
}

#[test]
fn a_relaxed_flag_does_not_publish_the_count() {
    breaks(Rule::MISMATCH, || flush_when_done(Relaxed, Relaxed));
    check(|| flush_when_done(Release, Acquire)).unwrap();
}

#[test]
fn checks_order_no_memory_even_between_fences() {
    breaks(Rule::PANIC, || {
        let (ledger, data) = (Ledger::new("ledger"), Arc::new(AtomicBool::new(false)));
        let (theirs, written) = (ledger.clone(), data.clone());
        let writer = thread::spawn(move || {
            written.store(true, Relaxed);
            fence(Release);
            theirs.accept(1);
        });
        mark("looks");
        if ledger.accepted() == 1 {
            fence(Acquire);
            assert!(data.load(Relaxed), "the store is not visible");
        }
        writer.join().unwrap();
        ledger.complete(1);
    });
}

/// A gate that lets users in until the stop, in one word: the low bit is the stop, and the rest counts users.
fn close_behind_a_gate(enters_atomically: bool) {
    let (pool, gate) = (CloseCheck::new("pool"), Arc::new(AtomicUsize::new(0)));
    let (their_pool, their_gate) = (pool.clone(), gate.clone());
    thread::spawn(move || {
        if their_gate.load(Acquire) & 1 == 1 {
            return;
        }
        if their_gate.fetch_add(2, AcqRel) & 1 == 0 || !enters_atomically {
            their_pool.touch();
        }
        their_gate.fetch_sub(2, AcqRel);
    });
    gate.fetch_or(1, AcqRel);
    while gate.load(Acquire) > 1 {
        thread::yield_now();
    }
    pool.close();
}

#[test]
fn a_user_that_slips_through_the_gate_meets_the_close() {
    breaks(Rule::USE_AFTER_CLOSE, || close_behind_a_gate(false));
    check(|| close_behind_a_gate(true)).unwrap();
}

#[test]
fn a_close_can_land_inside_a_use_with_nothing_else_to_switch_at() {
    breaks(Rule::CLOSE_DURING_USE, || {
        let pool = CloseCheck::new("pool");
        let (in_use, closed) = (pool.begin(), pool.clone());
        let closer = thread::spawn(move || closed.close());
        drop(in_use);
        closer.join().unwrap();
    });
}

fn two_callers_stop(claims: fn(&AtomicBool) -> bool) {
    expect_once("cleanup");
    let stopped = Arc::new(AtomicBool::new(false));
    let stop = move || {
        if claims(&stopped) {
            mark("cleanup");
        }
    };
    let other = thread::spawn(stop.clone());
    stop();
    other.join().unwrap();
}

#[test]
fn a_load_and_a_store_let_the_cleanup_run_twice() {
    let load_then_store = |stopped: &AtomicBool| {
        let was = stopped.load(SeqCst);
        stopped.store(true, SeqCst);
        !was
    };
    breaks(Rule::NOT_ONCE, move || two_callers_stop(load_then_store));
    assert!(check(|| two_callers_stop(|stopped| !stopped.swap(true, SeqCst))).unwrap() > 1);
}

#[test]
fn a_ledger_that_no_execution_uses_is_vacuous() {
    breaks(Rule::VACUOUS, || drop(Ledger::new("ledger")));
}

/// The same flush as above on real atomics and tokio tasks: one thread cannot show the bug.
#[test]
fn the_search_alone_passes_the_relaxed_flag() {
    use std::sync::atomic::{AtomicBool, AtomicUsize};

    winddown::check(|| async {
        let (ledger, shared) = (Ledger::new("batch"), Arc::new((AtomicUsize::new(0), AtomicBool::new(false))));
        let (theirs, accepted) = (shared.clone(), ledger.clone());
        tokio::spawn(async move {
            theirs.0.store(1, Relaxed);
            accepted.accept(0);
            winddown::point("queued").await;
            theirs.1.store(true, Relaxed);
        });
        winddown::shutdown_requested().await;
        while !shared.1.load(Relaxed) {
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        }
        (0..shared.0.load(Relaxed)).for_each(|item| ledger.complete(item));
    });
}
