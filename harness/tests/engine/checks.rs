use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use winddown_harness::*;

use super::*;

#[test]
fn a_ledger_names_each_kind_of_mismatch() {
    let failure = breaks(Rule::MISMATCH, || async {
        let jobs = Ledger::new("jobs");
        [1, 2, 3].into_iter().for_each(|job| jobs.accept(job));
        [1, 3, 3].into_iter().for_each(|job| jobs.complete(job));
        jobs.complete("ghost");
        assert_eq!((jobs.accepted(), jobs.completed()), (3, 4));
    });
    assert_eq!(
        failure.message,
        r#"jobs accepted 3 and completed 4; not completed: #2; completed too often: #3; never accepted: "ghost""#
    );
    assert!(failure.detail.unwrap().contains("<#2"));
}

#[test]
fn a_leftover_task_never_cures_a_loss() {
    breaks(Rule::MISMATCH, || async {
        let jobs = Ledger::new("jobs");
        shutdown_requested().await;
        jobs.accept(1);
        tokio::spawn(async move { jobs.complete(1) });
    });
}

#[test]
fn a_leftover_task_is_caught_touching_what_was_closed() {
    let failure = breaks(Rule::USE_AFTER_CLOSE, || async {
        let page = CloseCheck::new("page");
        shutdown_requested().await;
        page.close();
        tokio::spawn(async move {
            sleep(secs(5)).await;
            page.touch();
        });
    });
    assert_eq!(failure.message.matches("checks.rs:").count(), 2, "{failure}");
}

#[test]
fn a_close_must_wait_for_a_use() {
    let body = |waits: bool| async move {
        let db = CloseCheck::new("db");
        let using = db.begin();
        let query = tokio::spawn(async move {
            sleep(ms(5)).await;
            drop(using);
        });
        shutdown_requested().await;
        if waits {
            query.await.unwrap();
        }
        assert!(!db.is_closed());
        db.close();
    };
    breaks(Rule::CLOSE_DURING_USE, move || body(false));
    passes(move || body(true));
}

async fn marks(expect: fn(), marks: &[&str]) {
    expect();
    shutdown_requested().await;
    marks.iter().for_each(|name| mark(name));
}

#[test]
fn once_means_neither_twice_nor_never() {
    let once = || expect_once("a");
    passes(move || marks(once, &["a"]));
    assert_eq!(breaks(Rule::NOT_ONCE, move || marks(once, &["a", "a"])).message, "`a` happened 2 times");
    assert_eq!(breaks(Rule::NOT_ONCE, move || marks(once, &[])).message, "`a` never happened");
}

#[test]
fn before_needs_the_earlier_event_and_forbids_it_later() {
    let before = || expect_before("a", "b");
    passes(move || marks(before, &["a", "a", "b", "b"]));
    for wrong in [&["b"][..], &["b", "a"], &["a", "b", "a"]] {
        breaks(Rule::OUT_OF_ORDER, move || marks(before, wrong));
    }
}

#[test]
fn never_after_takes_the_stop_request_as_its_limit() {
    breaks(Rule::OUT_OF_ORDER, || marks(|| expect_never_after("a", "stop"), &["a"]));
    passes(|| marks(|| expect_never_after("stop", "a"), &["a"]));
}

#[test]
fn a_wrong_sequence_shows_a_diff() {
    let sequence = || expect_sequence(["drain", "flush", "close"]);
    passes(move || marks(sequence, &["drain", "other", "flush", "close"]));
    let failure = breaks(Rule::OUT_OF_ORDER, move || marks(sequence, &["drain", "close", "flush"]));
    assert_eq!(failure.detail.unwrap(), "Diff < expected / happened > :\n drain\n<flush\n close\n>flush");
}

#[test]
fn a_mistyped_name_in_an_expectation_cannot_pass() {
    let failure = breaks(Rule::UNREACHED, || marks(|| expect_before("drained", "clsoed"), &["drained", "closed"]));
    assert_eq!(failure.detail.unwrap(), "Did you mean `closed`?");
}

#[test]
fn one_run_is_enough_to_reach_something_and_none_is_not() {
    passes(|| async {
        expect_reached("rare");
        if choose("path", 0..9) == 7 {
            mark("rare");
        }
        shutdown_requested().await;
    });
    breaks(Rule::UNREACHED, || marks(|| expect_reached("rare"), &["common"]));
}

async fn detached_panic() {
    tokio::spawn(async {
        sleep(ms(3)).await;
        panic!("boom");
    });
    shutdown_requested().await;
}

#[test]
fn a_panic_in_a_detached_task_fails_unless_it_is_allowed() {
    let failure = breaks(Rule::PANIC, detached_panic);
    let (task, rest) = failure.message.split_once(" panicked at ").unwrap();
    let named = if failure.level.hooked { task.starts_with("checks.rs:") } else { task == "task 1" };
    assert!(named && rest.ends_with("boom"), "{failure}");
    let summary = passes(|| {
        allow_panics();
        detached_panic()
    });
    assert!(summary.times_decided("test.allowed panic") > 0);
}

#[test]
fn allowing_panics_does_not_silence_the_test_itself() {
    breaks(Rule::PANIC, || async {
        allow_panics();
        shutdown_requested().await;
        panic!("an assertion");
    });
}

#[test]
fn a_panic_on_a_blocking_thread_fails() {
    breaks(Rule::PANIC, || async {
        let _ = tokio::task::spawn_blocking(|| panic!("boom")).await;
        shutdown_requested().await;
    });
}

#[test]
fn a_hang_with_no_bound_is_found() {
    breaks(Rule::HANG, || async {
        shutdown_requested().await;
        std::future::pending::<()>().await;
    });
}

#[derive(Clone, Copy)]
enum Job {
    Awaited,
    Forgotten,
}

async fn one_job(work: fn() -> Work, ending: Job) {
    let job = tokio::spawn(work().run("resize"));
    shutdown_requested().await;
    match ending {
        Job::Awaited => drop(job.await),

        Job::Forgotten => {}
    }
}

#[test]
fn forgotten_work_fails_and_failed_work_is_counted() {
    breaks(Rule::WORK_CUT_OFF, || one_job(|| Work::new("job"), Job::Forgotten));

    assert!(passes(|| one_job(|| Work::new("job").may_fail(), Job::Awaited)).times_decided("job.failed") > 0);
    breaks(Rule::WORK_CUT_OFF, || one_job(|| Work::new("job").may_fail().must_finish(), Job::Awaited));
    passes(|| one_job(|| Work::new("job").must_finish(), Job::Awaited));
}

#[test]
fn wrapped_work_is_tallied_by_its_result() {
    passes(|| async {
        let work = Work::new("job");
        assert_eq!(work.wrap(1, async { 7 }).await, 7);
        work.try_wrap(1, async { Err::<(), _>("no") }).await.unwrap_err();
        let tally = work.tally(1);
        assert_eq!((tally.started, tally.finished, tally.failed, tally.running()), (2, 1, 1, 0));
        shutdown_requested().await;
    });
}

#[test]
fn one_long_future_is_driven_triggered_and_bounded() {
    let body = |cleanup| async move {
        let token = CancellationToken::new();
        let program = async {
            token.cancelled().await;
            sleep(cleanup).await;
            7
        };
        assert_eq!(run_and_stop(program, || token.cancel(), secs(1)).await, 7);
    };
    assert_eq!(passes(move || body(secs(1))).slowest_stop, secs(1));
    breaks(Rule::OVERRUN, move || body(ms(1001)));
}

#[test]
fn work_that_panics_has_failed_and_was_not_cancelled() {
    passes(|| async {
        allow_panics();
        let work = Work::new("job");
        tokio::spawn(work.wrap(1, async { panic!("boom") })).await.unwrap_err();
        assert_eq!((work.tally(1).failed, work.tally(1).cancelled), (1, 0));
        shutdown_requested().await;
    });
}

#[test]
fn work_that_a_leftover_task_finishes_was_still_cut_off() {
    breaks(Rule::WORK_CUT_OFF, || async {
        let (finish, finished) = tokio::sync::oneshot::channel();
        tokio::spawn(Work::new("job").wrap(1, finished));
        sleep(ms(1)).await;
        shutdown_requested().await;
        finish.send(()).unwrap();
    });
}

#[test]
fn work_that_starts_and_is_dropped_after_the_exit_counts_for_nothing() {
    let summary = passes(|| async {
        let work = Work::new("job").may_be_cut_off().must_finish();
        shutdown_requested().await;
        tokio::spawn(async move { tokio::time::timeout(ms(0), work.run(1)).await });
    });
    assert_eq!(summary.times_decided("job.cancelled"), 0);
}
