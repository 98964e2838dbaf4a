use tokio::task::yield_now;
use tokio::time::sleep;
use winddown_harness::*;

use super::*;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn std_clocks_follow_the_virtual_one_inside_a_run_only() {
    let outside = std::time::Instant::now();
    Search::new().runs(5).check(|| async {
        let (instant, wall) = (std::time::Instant::now(), std::time::SystemTime::now());
        shutdown_requested().await;
        sleep(secs(3600)).await;
        let now = fake::World::current().now();
        assert_eq!((instant.elapsed(), wall.elapsed().unwrap()), (now, now));
    });
    assert!(outside.elapsed() < secs(3600));
}

#[test]
fn a_program_may_advance_the_clock_itself() {
    passes(|| async {
        let flush = tokio::spawn(delay("flush", ms(5)..=ms(50)));
        shutdown_requested().await;
        tokio::time::advance(secs(1)).await;
        stops_within(secs(5), flush).await.unwrap();
        delay("close", ms(1)).await;
    });
}

async fn waits_by_yielding(sleeps: u32, each: Duration, bound: Duration) {
    let done = Counter::default();
    let flag = done.clone();
    shutdown_requested().await;
    tokio::spawn(async move {
        for _ in 0..sleeps {
            sleep(each).await;
        }
        delay("flush", ms(1)..=ms(5)).await;
        flag.set(1);
    });
    let waiter = tokio::spawn(async move {
        while done.get() == 0 {
            yield_now().await;
        }
    });
    stops_within(bound, waiter).await.unwrap();
}

#[test]
fn time_moves_for_a_wait_that_only_yields() {
    Search::new().runs(20).check(|| waits_by_yielding(1, secs(20), secs(30)));
    Search::new().runs(10).check(|| waits_by_yielding(100, ms(10), ms(1200)));
}

#[test]
fn time_moves_for_a_body_that_loops_on_a_point() {
    Search::new().runs(20).check(|| async {
        shutdown_requested().await;
        let timer = tokio::spawn(sleep(secs(1)));
        while !timer.is_finished() {
            point("again").await;
        }
    });
}

#[test]
fn a_long_but_finite_burst_is_not_timed_out() {
    Search::new().runs(3).check(|| async {
        shutdown_requested().await;
        let burst = tokio::spawn(async {
            for _ in 0..50_000 {
                yield_now().await;
            }
        });
        stops_within(ms(10), burst).await.unwrap();
    });
}

#[test]
fn a_spin_without_end_fails() {
    breaks(Rule::SPIN, || async {
        shutdown_requested().await;
        let spinner = tokio::spawn(async {
            loop {
                yield_now().await;
            }
        });
        stops_within(secs(30), spinner).await.ok();
    });
}

#[test]
fn a_blocked_thread_fails_with_the_story_so_far() {
    let failure = Search::new()
        .blocked_after(ms(200))
        .run(|| async {
            shutdown_requested().await;
            mark("draining");
            let (_sender, receiver) = std::sync::mpsc::channel::<()>();
            receiver.recv().unwrap();
        })
        .unwrap_failed();
    assert_eq!(failure.rule, Rule::BLOCKED);
    assert_eq!(failure.story.last().unwrap().event, "draining");
}

#[test]
fn a_search_that_outlasts_the_limit_on_one_run_is_not_blocked() {
    let outcome = Search::new().runs(130).blocked_after(secs(1)).run(|| {
        std::thread::sleep(ms(10));
        shutdown_requested()
    });
    outcome.unwrap_passed();
}

#[test]
fn blocking_work_takes_no_virtual_time() {
    let summary = Search::new().runs(10).run(|| async {
        shutdown_requested().await;
        stops_within(ms(1), tokio::task::spawn_blocking(|| std::thread::sleep(ms(15)))).await.unwrap();
    });
    assert_eq!(summary.unwrap_passed().slowest_stop, ms(0));
}
