//! When a message that comes back is the program's fault.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use winddown_broker::{Queue, Receive, rules};
use winddown_harness::{kill, shutdown_requested};

use super::{fails, loaded, passes, secs, take};

async fn stopping() -> Queue {
    let jobs = loaded();
    shutdown_requested().await;
    jobs
}

#[test]
fn a_message_that_times_out_under_its_work_during_the_stop_was_not_ignored() {
    passes(|| async {
        let jobs = stopping().await;
        let again = jobs.work().wrap(&take(&jobs).await, take(&jobs)).await;
        jobs.client().delete(again).await.unwrap();
    });
}

#[test]
fn a_finished_message_may_come_back_during_the_stop_and_only_be_deleted() {
    passes(|| async {
        let jobs = stopping().await;
        jobs.work().run(&take(&jobs).await).await.unwrap();
        jobs.client().delete(take(&jobs).await).await.unwrap();
    });
}

#[test]
fn a_message_that_was_put_off_during_the_stop_was_not_ignored() {
    passes(|| async {
        let jobs = stopping().await;
        jobs.client().change_visibility(take(&jobs).await, secs(1)).await.unwrap();
        jobs.client().delete(take(&jobs).await).await.unwrap();
    });
}

#[test]
fn a_release_that_comes_too_late_still_gives_the_message_up() {
    passes(|| async {
        let jobs = Queue::new("jobs.fifo");
        jobs.preload("resize photo");
        let message = take(&jobs).await;
        sleep(secs(31)).await;
        jobs.client().release(message).await.unwrap_err();
    });
}

#[test]
fn a_timeout_that_is_set_before_the_work_is_no_heartbeat() {
    let summary = passes(|| async {
        let jobs = loaded();
        let message = take(&jobs).await;
        jobs.client().change_visibility(&message, secs(40)).await.unwrap();
        jobs.work().wrap(&message, sleep(secs(60))).await;
        jobs.client().delete(&message).await.unwrap();
    });
    assert!(summary.times_decided("jobs.outlasted_timeout") > 0);
}

#[test]
fn a_kill_does_not_excuse_a_successor_that_finishes_twice() {
    let failure = fails(|| async {
        let jobs = loaded();
        take(&jobs).await;
        kill().await;
        for _ in 0..2 {
            jobs.work().run(&take(&jobs).await).await.unwrap();
        }
    });
    assert_eq!(failure.rule, rules::HANDLED_TWICE);
}

/// Drops a receive whose reply is on its way, and gets the message with a second one.
async fn abort_and_receive_again(attempt: &str) {
    let jobs = Queue::new("jobs.fifo").visibility_timeout(secs(5)).reply_time(secs(1));
    jobs.expect_prompt_redelivery();
    jobs.preload("resize photo");
    let receive = |attempt| jobs.client().receive_with(Receive::up_to(1).wait(secs(20)).attempt_id(attempt));
    timeout(Duration::from_millis(500), receive("first")).await.unwrap_err();
    let messages = receive(attempt).await.unwrap();
    jobs.client().delete(&messages[0]).await.unwrap();
}

#[test]
fn an_aborted_receive_is_slow_redelivery_unless_the_same_attempt_is_retried() {
    passes(|| abort_and_receive_again("first"));
    assert_eq!(fails(|| abort_and_receive_again("second")).rule, rules::SLOW_REDELIVERY);
}
