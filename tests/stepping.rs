//! Each fake, stepped by hand with tokio-test.

use std::panic::catch_unwind;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_test::{assert_pending, assert_ready, assert_ready_eq, task};
use winddown::{Collector, Queue, Resource, Rule, Source, Work, by_hand, shutdown_requested, stops_within};

const SECOND: Duration = Duration::from_secs(1);

fn report_of(test: fn(&mut winddown::Stepper)) -> String {
    *catch_unwind(|| by_hand(test)).unwrap_err().downcast().unwrap()
}

#[test]
fn a_reply_that_comes_after_the_stop_strands_its_message() {
    by_hand(|run| {
        let jobs = Queue::new("jobs");
        jobs.preload("resize photo");
        let mut receive = task::spawn(jobs.client().receive());
        assert_pending!(receive.poll());
        assert_eq!(run.pending(), ["jobs.request"]);

        run.release("jobs.request");
        run.release("jobs.claim");
        assert_eq!((jobs.counts().hidden, receive.is_woken()), (1, false));
        run.request_stop();
        run.release("jobs.reply");
        assert!(receive.is_woken());
        assert_eq!(assert_ready!(receive.poll()).unwrap().unwrap().body(), "resize photo");

        assert_eq!(run.finish().unwrap_err().rule, winddown::broker::rules::STRANDED);
    });
}

#[cfg(unix)]
#[test]
fn a_child_lives_on_between_the_signal_and_its_trailer() {
    use winddown::process::{Behaviour, Command, Ending, Program, Signal, kill};

    by_hand(|run| {
        let encoder = Program::new("encoder", Behaviour::runs_until_signalled());
        let mut child = Command::new("encoder").spawn().unwrap();
        run.release("encoder.start");
        kill(child.id().unwrap() as i32, Signal::INT).unwrap();

        let mut exit = task::spawn(child.wait());
        run.release("encoder.react");
        assert_pending!(exit.poll());
        run.release("encoder.wake");
        run.advance(SECOND);
        assert!(assert_ready!(exit.poll()).unwrap().success());
        encoder.expect_ending(Ending::Stopped);
    });
}

#[test]
fn an_event_that_the_close_causes_comes_before_the_close_ends() {
    by_hand(|run| {
        let (events, page, report) = (Source::new("events"), Resource::new("page"), Collector::new("report"));
        events.emit_on_close(&page, "aborted");
        let mut stream = task::spawn(events.stream());
        let mut close = task::spawn(page.close());
        assert_pending!(close.poll());
        assert_pending!(stream.poll_next());
        assert_eq!(run.pending(), ["events.emit_on_close", "page.closed"]);

        run.release("page.closed");
        assert_ready!(close.poll());
        report.finalize();
        assert_ready_eq!(stream.poll_next(), Some("aborted"));
        report.add("aborted");
        assert_eq!(run.finish().unwrap_err().rule, Rule::ADDED_AFTER_FINALIZE);
    });
}

#[test]
fn a_step_is_held_until_its_latest_time_and_can_be_named_by_number() {
    by_hand(|run| {
        let pool = Resource::new("pool").takes(SECOND..=3 * SECOND);
        let (mut first, mut second) = (task::spawn(pool.run("read")), task::spawn(pool.run("write")));
        assert_pending!(first.poll());
        assert_pending!(second.poll());

        run.release(("pool.done", 2));
        assert_eq!(run.now(), SECOND);
        assert_ready!(second.poll());
        run.advance(2 * SECOND - Duration::from_millis(1));
        assert_pending!(first.poll());
        run.advance(Duration::from_millis(1));
        assert_ready!(first.poll());
    });
}

#[test]
fn tasks_and_timers_move_only_when_told_and_in_step_with_the_fakes() {
    by_hand(|run| {
        let pool = Resource::new("pool").takes(SECOND);
        let mut worker = task::spawn(tokio::spawn(async move {
            shutdown_requested().await;
            tokio::task::yield_now().await;
            let start = std::time::Instant::now();
            sleep(SECOND).await;
            pool.run("flush").await;
            assert!(timeout(SECOND / 2, pool.run("flush")).await.is_err());
            start.elapsed()
        }));
        run.advance(3600 * SECOND);
        run.request_stop();
        run.settle();
        assert_pending!(worker.poll());
        run.advance(60 * SECOND);
        let took = assert_ready!(worker.poll()).unwrap();
        assert!(took == 5 * SECOND / 2 || !cfg!(all(target_os = "linux", target_env = "gnu")), "{took:?}");
    });
}

#[test]
fn a_choice_takes_the_option_asked_for_once() {
    by_hand(|run| {
        let upload = Work::new("upload").may_fail();
        run.choose("upload.fail", 1);
        for succeeds in [false, true] {
            let mut attempt = task::spawn(upload.run(1));
            assert_pending!(attempt.poll());
            run.release("upload.busy");
            assert_eq!(assert_ready!(attempt.poll()).is_ok(), succeeds);
        }
        run.choose("upload.fial", 1);
        assert_eq!(run.finish().unwrap_err().rule, Rule::MISUSE);
    });
}

#[test]
fn a_verdict_that_the_test_does_not_take_fails_it() {
    let report = report_of(|run| {
        let mut stop = task::spawn(stops_within(SECOND, sleep(2 * SECOND)));
        assert_pending!(stop.poll());
        run.advance(SECOND);
    });
    assert!(report.starts_with("stop overran its bound"), "{report}");
}

#[test]
fn a_failed_assertion_is_reported_with_the_story() {
    let report = report_of(|_| assert_ready!(task::spawn(Resource::new("page").run("click")).poll()));
    assert!(report.contains("panicked at tests/stepping.rs") && report.contains("starts `click`"), "{report}");
}

#[test]
fn a_wrong_name_lists_the_pending_steps() {
    let report = report_of(|run| {
        let mut close = task::spawn(Resource::new("page").close());
        assert_pending!(close.poll());
        run.release("page.close");
    });
    assert!(report.contains("The pending steps are: page.closed (at tests/stepping.rs"), "{report}");
}

#[test]
fn a_task_that_never_waits_does_not_hang_the_test() {
    let report = report_of(|run| {
        tokio::spawn(async {
            loop {
                tokio::task::yield_now().await;
            }
        });
        run.advance(SECOND);
    });
    assert!(report.contains("a task never waits"), "{report}");
}
