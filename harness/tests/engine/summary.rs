//! What a search concludes from all of its runs together.

use std::sync::Once;

use tokio::time::sleep;
use winddown_harness::fake::World;
use winddown_harness::internal::*;
use winddown_harness::*;

use super::*;

#[test]
fn threads_add_up_to_the_counts_and_the_notes_of_one() {
    let run = |threads| {
        let outcome = Search::new().runs(60).threads(threads).run(|| async {
            sleep(secs(1)).await;
            World::current().caveat("in every run");
            World::current().actor("jobs").count("retry");
            shutdown_requested().await;
        });
        outcome.unwrap_passed()
    };
    let summary = run(3);
    assert_eq!(summary, run(1));
    assert_eq!((summary.times_decided("jobs.retry"), &summary.notes[..]), (60, &["in every run".to_owned()][..]));
}

#[test]
fn threads_that_fail_at_once_report_the_earliest_run() {
    let run = |threads| {
        let outcome = Search::new().threads(threads).run(|| async {
            let stages = tokio::spawn(async {
                for stage in ["a", "b", "c", "d", "e", "f"] {
                    mark(stage);
                    sleep(ms(1)).await;
                }
            });
            shutdown_requested().await;
            if !stages.is_finished() {
                // Lets the other threads reach a failing run of their own.
                std::thread::sleep(ms(10));
                panic!("stopped between stages");
            }
        });
        outcome.unwrap_failed().runs
    };
    assert_eq!(run(4), run(1));
}

#[test]
fn the_summary_gives_the_earliest_stop() {
    let search = Search::new().runs(5).script(Script::new().pass(ms(7)).stop());
    assert_eq!(search.run(shutdown_requested).unwrap_passed().first_stop, ms(7));
}

#[test]
fn a_verdict_on_the_whole_search_says_whether_it_ordered_the_tasks() {
    for orders_tasks in [false, true] {
        let search = |stops: bool| {
            Search::new().runs(5).run(move || async move {
                orders_tasks.then(internal::OrderedTask::current_actor);
                if stops {
                    shutdown_requested().await;
                }
            })
        };
        assert_eq!(search(true).unwrap_passed().level.drop_in, orders_tasks);
        assert_eq!(search(false).unwrap_broken(Rule::VACUOUS).level.drop_in, orders_tasks);
    }
}

#[test]
fn a_shard_only_notes_what_another_may_have_reached_but_can_be_vacuous() {
    let shard = || Search::new().runs(20).shard("1/2".parse().unwrap());
    let summary = shard().expecting(Expectation::Reached("rare".into())).run(shutdown_requested).unwrap_passed();
    assert!(summary.notes.iter().any(|note| note.starts_with("no run reached `rare` in this shard")), "{summary}");
    let outcome = shard().run(|| {
        Ledger::new("jobs");
        shutdown_requested()
    });
    outcome.unwrap_broken(Rule::VACUOUS);
}

#[test]
fn a_search_that_proves_nothing_says_how_many_runs_it_made() {
    assert_eq!(Search::new().runs(7).run(|| async {}).unwrap_broken(Rule::VACUOUS).runs, 7);
}

#[test]
fn what_only_the_first_run_reaches_is_named_as_surviving_state() {
    static STARTED: Once = Once::new();
    let failure = breaks(Rule::STATE_SURVIVES, || {
        STARTED.call_once(|| mark("starts the flusher"));
        shutdown_requested()
    });
    assert_eq!(failure.message, "only the first run reached `starts the flusher`");
}

#[test]
fn a_rare_coin_that_fell_in_the_first_run_is_not_surviving_state() {
    let runs = Counter::default();
    let outcome = Search::new().runs(150).run(move || {
        runs.add();
        (runs.get() % 100 == 1).then(|| mark("rare"));
        shutdown_requested()
    });
    outcome.unwrap_passed();
}

#[test]
fn a_failure_that_the_first_run_left_behind_says_so() {
    let runs = Counter::default();
    let failure = breaks(Rule::PANIC, move || {
        runs.add();
        assert_eq!(runs.get(), 1, "set up twice");
        shutdown_requested()
    });
    assert!(failure.notes.iter().any(|note| note.contains("the first run passed")), "{failure}");
}

#[test]
fn each_side_of_a_coin_comes_up_and_replays_at_once() {
    for bad in 0..3 {
        let body = move || async move {
            shutdown_requested().await;
            assert_ne!(World::current().actor("select").coin("first", 3).side, bad);
        };
        let script = breaks(Rule::PANIC, body).script.unwrap();
        assert_eq!(Search::new().replay(script).run(body).unwrap_broken(Rule::PANIC).runs, 1);
    }
}

#[test]
fn the_nearest_pass_may_differ_in_a_choice_or_in_one_slow_step() {
    for needs_a_choice in [false, true] {
        let outcome = Search::new().nearest_pass().run(move || async move {
            shutdown_requested().await;
            let is_late = tokio::time::timeout(ms(5), delay("reply", ms(1)..=ms(9))).await.is_err();
            assert!(if needs_a_choice { choose("retries", [false, true]) } else { is_late });
        });
        assert!(outcome.unwrap_broken(Rule::PANIC).nearest_pass.is_some());
    }
}
