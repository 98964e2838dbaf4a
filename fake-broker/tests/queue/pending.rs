//! Receives that are still pending when the program stops.

use tokio::task::JoinHandle;
use tokio::time::sleep;
use winddown_broker::{NewMessage, Queue, rules};
use winddown_harness::{Script, Search, kill, shutdown_requested};

use super::{headline, loaded, passes, search, secs, take};

/// Takes the queue's first message properly, and leaves a receive pending.
async fn idle_pump(jobs: &Queue) -> JoinHandle<()> {
    jobs.client().delete(take(jobs).await).await.unwrap();
    let client = jobs.client();
    tokio::spawn(async move { while !matches!(client.receive().await, Ok(Some(_))) {} })
}

#[test]
fn a_pending_receive_that_can_take_nothing_passes() {
    passes(|| async { drop(idle_pump(&loaded()).await) });
}

#[test]
fn a_pending_receive_fails_if_a_message_could_still_reach_it() {
    let outcome = search().run(|| async {
        let jobs = loaded();
        idle_pump(&jobs).await;
        sleep(secs(1)).await;
        shutdown_requested().await;
        jobs.send_within(secs(5), "after the exit");
    });
    let failure = outcome.unwrap_failed();
    assert_eq!(headline(&failure), "stranded message: jobs #2 was received, then neither deleted nor released");
    assert!(failure.rule.hint().starts_with("A pending receive is work in flight"));
}

#[test]
fn a_message_beyond_the_pending_wait_is_safe() {
    let outcome = search().run(|| async {
        let jobs = loaded();
        idle_pump(&jobs).await;
        shutdown_requested().await;
        jobs.send_within(secs(21), "too late for it");
    });
    outcome.unwrap_passed();
}

#[test]
fn a_delayed_message_is_at_risk_only_if_it_shows_within_the_pending_wait() {
    for has_arrived in [false, true] {
        let exit_with = |delay| {
            search().run(move || async move {
                shutdown_requested().await;
                let (jobs, message) = (loaded(), NewMessage::new("delayed").delay(secs(delay)));
                idle_pump(&jobs).await;
                sleep(secs(1)).await;
                if has_arrived { jobs.preload(message) } else { jobs.send_within(secs(5), message) }
            })
        };
        exit_with(10).unwrap_broken(rules::STRANDED);
        exit_with(20).unwrap_passed();
    }
}

async fn abort_without_waiting(jobs: Queue) {
    jobs.send("resize photo");
    let client = jobs.client();
    let pump = tokio::spawn(async move {
        // With no more to do after the receive, nothing but the receive can be cut off.
        let message = loop {
            if let Some(message) = client.receive().await.unwrap() {
                break message;
            }
        };
        Some(tokio::spawn(client.delete(message)))
    });
    shutdown_requested().await;
    pump.abort();
    if pump.is_finished() {
        pump.await.unwrap().unwrap().await.unwrap().unwrap();
    }
}

#[test]
fn an_abort_just_before_the_exit_is_a_counted_decision() {
    let summary = Search::new().run(|| abort_without_waiting(Queue::new("jobs"))).unwrap_passed();
    assert!(summary.times_decided("jobs.aborted_receive") > 0);
}

#[test]
fn prompt_redelivery_forbids_that_abort() {
    let outcome = search().run(|| {
        let jobs = Queue::new("jobs");
        jobs.expect_prompt_redelivery();
        abort_without_waiting(jobs)
    });
    assert_eq!(outcome.unwrap_failed().rule, rules::SLOW_REDELIVERY);
}

#[test]
fn an_aborted_poll_may_or_may_not_take_a_later_message() {
    for (option, hidden) in [(0, 0), (1, 1)] {
        let script = Script::new().choose("jobs.outlives_client", option);
        let outcome = search().script(script).run(move || async move {
            let jobs = Queue::new("jobs");
            let _ = tokio::time::timeout(secs(1), jobs.client().receive()).await;
            jobs.client().send("resize photo").await.unwrap();
            sleep(secs(1)).await;
            assert_eq!(jobs.counts().hidden, hidden);
            shutdown_requested().await;
        });
        outcome.unwrap_passed();
    }
}

#[test]
fn a_kill_is_no_abort_and_strands_nothing() {
    let summary = passes(|| async {
        let jobs = loaded();
        idle_pump(&jobs).await;
        jobs.send("resize photo");
        shutdown_requested().await;
        kill().await;
    });
    assert_eq!(summary.times_decided("jobs.aborted_receive"), 0);
}

#[test]
fn a_receive_that_is_never_polled_never_begins() {
    passes(|| async {
        let jobs = Queue::new("jobs");
        jobs.expect_no_more_receives();
        drop(jobs.client().receive());
    });
}
