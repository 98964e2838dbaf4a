//! What `--cfg tokio_unstable` adds, and what the plain level does in its place.

use std::future::{pending, ready};

use winddown_harness::{Rule, Script, Search, expect_no_task_left, shutdown_requested};

use crate::{breaks, passes, secs, spawn_ticker};

#[test]
fn tasks_that_outlive_the_stop_are_counted() {
    let failure = breaks(Rule::TASK_LEFT, || async {
        expect_no_task_left();
        spawn_ticker(secs(1));
        tokio::spawn(pending::<()>());
        shutdown_requested().await;
    });
    assert!(failure.message.starts_with("2 tasks are still alive"), "{failure}");
    let named = failure.message.contains("main.rs:") && failure.message.contains("levels.rs:");
    assert_eq!(named, cfg!(tokio_unstable), "{failure}");
}

#[test]
fn a_task_that_was_aborted_or_is_just_ending_is_not_left() {
    passes(|| async {
        expect_no_task_left();
        let task = tokio::spawn(pending::<()>());
        shutdown_requested().await;
        task.abort();
        tokio::spawn(tokio::task::yield_now());
    });
}

async fn rests_on_four_tosses() {
    shutdown_requested().await;
    let mut heads = 0;
    for _ in 0..4 {
        heads += tokio::select! { side = ready(0) => side, side = ready(1) => side };
    }
    assert_ne!(heads, 4);
}

#[test]
fn a_script_that_names_no_coin_is_retried_until_the_coins_fall_wrong() {
    let failure = Search::new().replay(Script::new().stop()).run(rests_on_four_tosses).unwrap_failed();
    assert_eq!(failure.rule, Rule::PANIC, "{failure}");
}

#[test]
fn a_script_that_names_tokios_seed_runs_at_any_level() {
    let script = Script::new().choose("tokio.seed", 7).stop();
    Search::new().replay(script).run(|| async { shutdown_requested().await }).unwrap_passed();
}

#[cfg(tokio_unstable)]
mod hooked {
    use tokio::sync::{mpsc, watch};
    use winddown_harness::{Failure, allow_task_holds, mark, stops_within};

    use super::*;
    use crate::Counter;

    #[track_caller]
    fn replays_at_once<F: Future<Output = ()>>(body: impl Fn() -> F + Copy + Send + Sync + 'static) -> Failure {
        let failure = breaks(Rule::PANIC, body);
        assert!(failure.level.hooked && failure.recurrence.is_none(), "{failure}");
        for _ in 0..20 {
            let replayed = Search::new().replay(failure.script.clone().unwrap()).run(body).unwrap_failed();
            assert_eq!((replayed.runs, &replayed.story), (1, &failure.story));
        }
        failure
    }

    #[test]
    fn a_failure_that_rests_on_select_replays_at_once() {
        replays_at_once(rests_on_four_tosses);
    }

    #[test]
    fn so_does_one_that_rests_on_the_order_of_watchers() {
        replays_at_once(|| async {
            let (stop, woken) = (watch::Sender::new(()), Counter::default());
            let watchers = [0, 1, 2].map(|_| {
                let (mut stop, woken) = (stop.subscribe(), woken.clone());
                tokio::spawn(async move {
                    stop.changed().await.unwrap();
                    woken.add();
                    woken.get()
                })
            });
            tokio::time::sleep(secs(1)).await;
            shutdown_requested().await;
            stop.send_replace(());
            let [first, ..] = watchers;
            assert_ne!(first.await.unwrap(), 3);
        });
    }

    #[test]
    fn tasks_are_named_by_their_spawn_sites() {
        let failure = breaks(Rule::PANIC, || async {
            shutdown_requested().await;
            for _ in 0..2 {
                tokio::spawn(async { mark("here") }).await.unwrap();
            }
            panic!();
        });
        let site = format!("levels.rs:{}", line!() - 4);
        let marks = failure.story.iter().filter(|entry| entry.event == "here");
        assert_eq!(marks.map(|entry| entry.who.clone()).collect::<Vec<_>>(), [site.clone(), format!("{site}/2")]);
    }

    #[test]
    fn a_task_is_held_only_when_the_test_allows_it_and_the_failure_says_so() {
        async fn first_come(allow: bool) {
            if allow {
                allow_task_holds();
            }
            shutdown_requested().await;
            let (sender, mut receiver) = mpsc::channel(2);
            for word in ["write", "flush"] {
                let sender = sender.clone();
                tokio::spawn(async move { sender.send(word).await });
            }
            assert_eq!(receiver.recv().await, Some("write"));
        }
        passes(|| first_come(false));
        let failure = replays_at_once(|| first_come(true));
        assert!(failure.notes[0].starts_with("this needed `allow_task_holds`"), "{failure}");
    }

    #[test]
    fn a_held_task_never_misses_a_timeout() {
        passes(|| async {
            allow_task_holds();
            shutdown_requested().await;
            let (sender, mut receiver) = mpsc::channel(1);
            tokio::spawn(async move { while sender.send(()).await.is_ok() {} });
            for _ in 0..10 {
                stops_within(crate::ms(1), receiver.recv()).await;
            }
        });
    }

    /// The lines of the tasks need tokio's `taskdump` feature, and are tested with the drop-in.
    #[test]
    fn a_hang_report_lists_the_programs_tasks_and_no_other() {
        let failure = breaks(Rule::OVERRUN, || async {
            let task = tokio::spawn(pending::<()>());
            shutdown_requested().await;
            stops_within(secs(1), task).await.unwrap();
        });
        let (detail, spawn, wait) = (failure.detail.unwrap(), line!() - 4, line!() - 2);
        let lines: Vec<&str> = detail.lines().filter(|line| !line.contains("`taskdump`")).collect();
        assert!(lines[0].starts_with("the test body waits at") && lines[0].ends_with(&format!(":{wait}")), "{detail}");
        assert_eq!(lines[1..], [format!("the task spawned at {}:{spawn} is still alive", file!())]);
    }
}
