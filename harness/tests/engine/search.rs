use std::collections::BTreeSet;
use std::sync::Mutex;

use tokio::time::sleep;
use winddown_harness::*;

use super::*;

/// A minute of timers, with one millisecond in which a stop does harm.
async fn narrow_window(opens: Duration) {
    let exposed = Counter::default();
    let flag = exposed.clone();
    tokio::spawn(async move {
        sleep(opens).await;
        flag.set(1);
        sleep(ms(1)).await;
        flag.set(0);
        sleep(secs(60) - opens).await;
    });
    shutdown_requested().await;
    assert_eq!(exposed.get(), 0, "stopped in the window");
}

#[test]
fn a_1ms_window_in_a_minute_is_found_within_100_runs() {
    for opens in [ms(7), ms(24_999), ms(46_123), ms(59_000)] {
        let failure = breaks(Rule::PANIC, move || narrow_window(opens));
        assert!(failure.runs <= 100, "{failure}");
    }
}

#[test]
fn a_ticker_does_not_hide_the_window() {
    for opens in [ms(46_123), ms(32_000)] {
        let failure = breaks(Rule::PANIC, move || {
            spawn_ticker(ms(10));
            narrow_window(opens)
        });
        assert!(failure.runs <= 100, "{failure}");
    }
}

#[test]
fn a_ticker_does_not_hide_an_event_ten_minutes_in() {
    breaks(Rule::MISMATCH, || async {
        spawn_ticker(ms(10));
        let jobs = Ledger::new("jobs");
        tokio::spawn(async move {
            sleep(secs(600)).await;
            jobs.accept(1);
            sleep(ms(2)).await;
            jobs.complete(1);
        });
        shutdown_requested().await;
    });
}

#[test]
fn the_stop_lands_between_a_spawn_and_its_first_poll() {
    let failure = breaks(Rule::PANIC, || async {
        let (spawned, started) = (Counter::default(), Counter::default());
        let (spawns, starts) = (spawned.clone(), started.clone());
        tokio::spawn(async move {
            sleep(ms(5)).await;
            spawns.add();
            tokio::spawn(async move { starts.add() });
        });
        shutdown_requested().await;
        assert_eq!(spawned.get(), started.get());
    });
    assert!(failure.runs < 20, "{failure}");
}

#[test]
fn a_bug_that_needs_a_value_and_a_slow_step_is_found_and_shrunk_to_those() {
    let failure = breaks(Rule::OVERRUN, || async {
        let retries = choose("retries", [0, 1, 3]);
        for _ in 0..5 {
            delay("noise", ms(1)..=ms(9)).await;
        }
        shutdown_requested().await;
        stops_within(ms(250), async {
            for _ in 0..retries {
                delay("flush", ms(1)..=ms(100)).await;
            }
        })
        .await;
    });
    let script = failure.script.unwrap();
    assert!(script.directives().contains(&Directive::Choose(("retries", 1).into(), 2)), "{script:?}");
    assert!(!script.directives().iter().any(|line| matches!(line, Directive::Hold(step) if step.name == "noise")));
}

#[test]
fn every_order_of_three_steps_comes_up() {
    static ORDERS: Mutex<BTreeSet<Vec<usize>>> = Mutex::new(BTreeSet::new());
    passes(|| async {
        shutdown_requested().await;
        let order = fake::Shared::new(Vec::new());
        let task = |index| {
            let order = order.clone();
            tokio::spawn(async move {
                delay("step", ms(1)..=ms(10)).await;
                order.lock().push(index);
            })
        };
        for task in [task(0), task(1), task(2)] {
            task.await.unwrap();
        }
        ORDERS.lock().unwrap().insert(order.lock().clone());
    });
    assert_eq!(ORDERS.lock().unwrap().len(), 6);
}

#[test]
fn a_point_lets_another_task_in_between_two_statements() {
    breaks(Rule::PANIC, || async {
        let total = Counter::default();
        let add = |lag| {
            let total = total.clone();
            tokio::spawn(async move {
                for _ in 0..lag {
                    tokio::task::yield_now().await;
                }
                let read = total.get();
                point("read").await;
                total.set(read + 1);
            })
        };
        for task in [add(0), add(4)] {
            task.await.unwrap();
        }
        shutdown_requested().await;
        assert_eq!(total.get(), 2);
    });
}

#[test]
fn a_delay_stays_inside_its_range() {
    passes(|| async {
        let wait = tokio::spawn(async {
            let start = tokio::time::Instant::now();
            delay("wait", ms(5)..ms(20)).await;
            assert!((ms(5)..ms(20)).contains(&start.elapsed()));
        });
        shutdown_requested().await;
        wait.await.unwrap();
    });
}

async fn drains(bound: Duration) {
    let work = Work::new("job").takes(ms(1)..=ms(100));
    let jobs = tokio::spawn(async move {
        for job in 0..3 {
            work.run(job).await.unwrap();
        }
    });
    shutdown_requested().await;
    stops_within(bound, jobs).await.unwrap();
}

#[test]
fn a_pass_says_what_it_covered() {
    let summary = passes(|| drains(ms(300)));
    assert!(summary.runs >= 500 && summary.stopped_runs == summary.runs, "{summary}");
    assert_eq!((summary.first_stop, summary.slowest_stop), (ms(0), ms(300)));
    assert!(summary.last_stop >= secs(3600) && summary.stops_during("job") > 0, "{summary}");
    assert_eq!(summary.moments_swept, summary.moments);
    assert!(!summary.exhaustive);
}

#[test]
fn a_bound_one_millisecond_too_tight_fails() {
    breaks(Rule::OVERRUN, || drains(ms(299)));
}

#[test]
fn two_threads_give_the_verdict_and_the_report_of_one() {
    let run = |threads, bound| Search::new().name("drains").threads(threads).run(move || drains(bound)).to_string();
    assert_eq!(run(2, ms(300)), run(1, ms(300)));
    assert_eq!(run(2, ms(299)), run(1, ms(299)));
}

#[test]
fn shards_together_make_the_runs_of_the_whole() {
    let stops = |shard: &str| {
        let seen = fake::Shared::new(BTreeSet::new());
        let record = seen.clone();
        let summary = Search::new().shard(shard.parse().unwrap()).run(move || {
            let record = record.clone();
            async move {
                drains(ms(300)).await;
                record.lock().insert(fake::World::current().now());
            }
        });
        (summary.unwrap_passed().runs, seen.lock().clone())
    };
    let (whole, first, second) = (stops("1/1"), stops("1/2"), stops("2/2"));
    assert_eq!(whole, (first.0 + second.0, &first.1 | &second.1));
    assert_ne!(first.1, second.1);
}

#[test]
fn the_seed_changes_the_random_runs_and_nothing_else_does() {
    let run = |seed| Search::new().seed(seed).run(|| drains(ms(300))).unwrap_passed();
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn a_failure_that_rests_on_a_coin_says_so_and_replays_by_retry() {
    // A real coin would now and then fall alike in every rerun, and fail this test.
    static TOSSES: AtomicUsize = AtomicUsize::new(0);
    let body = || async {
        shutdown_requested().await;
        assert_ne!(TOSSES.fetch_add(1, SeqCst) % 8, 3);
    };
    let failure = breaks(Rule::PANIC, body);
    assert!(failure.recurrence.is_some(), "{failure}");
    for _ in 0..20 {
        assert_eq!(Search::new().replay(failure.script.clone().unwrap()).run(body).unwrap_failed().rule, Rule::PANIC);
    }
}

#[test]
fn a_failure_that_never_recurs_is_still_reported() {
    let runs = Counter::default();
    let failure = breaks(Rule::PANIC, move || {
        runs.add();
        let run = runs.get();
        async move {
            mark("started");
            shutdown_requested().await;
            assert_ne!(run, 3);
        }
    });
    assert_eq!(failure.recurrence.unwrap().recurred, 0);
    assert_eq!(failure.story[0].what, "started");
}

#[test]
fn the_stop_request_can_overtake_a_task_that_the_body_has_just_spawned() {
    breaks(Rule::PANIC, || async {
        let started = Counter::default();
        let task = started.clone();
        tokio::spawn(async move { task.add() });
        shutdown_requested().await;
        assert_eq!(started.get(), 1);
    });
}

#[test]
fn one_step_can_arrive_during_a_drain_that_another_keeps_long() {
    let failure = breaks(Rule::PANIC, || async {
        let call = tokio::spawn(delay("call", ms(0)..=secs(5)));
        let connect = tokio::spawn(delay("connect", ms(0)..=secs(5)));
        shutdown_requested().await;
        let is_late = !connect.is_finished();
        connect.await.unwrap();
        sleep(ms(4999)).await;
        assert!(!is_late || call.is_finished());
    });
    assert!(failure.runs < 120, "{failure}");
}

#[test]
fn a_fault_is_tried_several_times_in_a_row() {
    let failure = breaks(Rule::PANIC, || async {
        let mut faults = 0;
        while faults < 4 && choose("fault", [false, true]) {
            faults += 1;
            delay("retry", ms(1)..=ms(100)).await;
        }
        shutdown_requested().await;
        assert!(faults < 4);
    });
    assert!(failure.runs < 100, "{failure}");
}

#[test]
fn a_failure_long_after_the_program_seems_quiet_recurs() {
    let failure = breaks(Rule::PANIC, || async {
        let is_slow = Counter::default();
        let slow = is_slow.clone();
        tokio::spawn(async move {
            let start = tokio::time::Instant::now();
            delay("connect", ms(0)..=ms(100)).await;
            slow.set((ms(1)..ms(100)).contains(&start.elapsed()) as usize);
        });
        tokio::spawn(async move {
            for tick in 0.. {
                sleep(ms(10)).await;
                assert!(tick < 90 || is_slow.get() == 0);
            }
        });
        shutdown_requested().await;
    });
    assert_eq!(failure.recurrence, None, "{failure}");
}
