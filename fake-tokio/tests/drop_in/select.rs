use std::future::{pending, ready};

use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use winddown::{Rule, Script, Search, shutdown_requested, stops_within};

use crate::{SECOND, breaks, passes};

async fn last_job(drains: bool) {
    let (stop, (sender, mut jobs)) = (CancellationToken::new(), mpsc::unbounded_channel());
    let token = stop.clone();
    let worker = tokio::spawn(async move {
        let mut done = 0;
        loop {
            tokio::select! {
                Some(()) = jobs.recv() => done += 1,
                () = token.cancelled() => return done + if drains { jobs.len() } else { 0 },
            }
        }
    });
    shutdown_requested().await;
    sender.send(()).unwrap();
    stop.cancel();
    assert_eq!(worker.await.unwrap(), 1, "the last job was dropped");
}

#[test]
fn a_bug_that_rests_on_select_replays_at_once() {
    breaks(Rule::PANIC, || last_job(false));
    passes(|| last_job(true));
}

async fn tosses<const TIMES: usize>() -> Vec<u8> {
    shutdown_requested().await;
    let mut sides = Vec::new();
    for _ in 0..TIMES {
        sides.push(tokio::select! { side = ready(1) => side, side = ready(2) => side, side = ready(3) => side });
    }
    sides
}

#[test]
fn a_script_picks_the_branch() {
    let script = Script::new().choose("test.select", 2);
    Search::new().script(script).check(|| async { assert_eq!(tosses::<5>().await, [2; 5]) });
}

#[test]
fn a_failure_shrinks_to_the_tosses_that_it_rests_on_and_names_them() {
    let failure = breaks(Rule::PANIC, || async {
        let sides = tosses::<30>().await;
        assert_ne!(sides[10..13], [3, 3, 3]);
    });
    let script = failure.script.clone().unwrap();
    let tosses = script.directives().iter().filter(|line| line.event().is_some_and(|at| at.name == "test.select"));
    assert!((1..=3).contains(&tosses.count()), "{script:?}");
    assert!(failure.notes[0].ends_with("tried its branch 3 first"), "{failure}");
}

#[test]
fn an_exhaustive_search_tries_each_branch() {
    let summary = Search::new().exhaustive(2).run(|| async { drop(tosses::<2>().await) }).unwrap_passed();
    assert!(summary.exhaustive, "{summary}");
    for first in 1..=3 {
        let body = move || async move { assert_ne!(tosses::<2>().await, [first, 2]) };
        assert_eq!(Search::new().exhaustive(2).run(body).unwrap_failed().rule, Rule::PANIC);
    }
}

#[test]
fn a_branch_that_is_always_ready_does_not_starve_the_stop() {
    passes(|| async {
        let stop = CancellationToken::new();
        let token = stop.clone();
        let worker = tokio::spawn(async move {
            loop {
                tokio::select! {
                    () = ready(()) => sleep(SECOND).await,
                    () = token.cancelled() => return,
                }
            }
        });
        shutdown_requested().await;
        stop.cancel();
        stops_within(60 * SECOND, worker).await.unwrap();
    });
}

#[test]
fn biased_conditions_and_else_mean_what_they_do_in_tokio() {
    passes(|| async {
        shutdown_requested().await;
        assert_eq!(tokio::select! { biased; a = ready(1) => a, b = ready(2) => b }, 1);
        assert_eq!(tokio::select! { a = ready(1), if false => a, () = pending() => 0, b = ready(2) => b }, 2);
        assert_eq!(tokio::select! { Some(a) = ready(None) => { a } else => 3 }, 3);
        assert_eq!(tokio::select! { else => 4 }, 4);
    });
}
