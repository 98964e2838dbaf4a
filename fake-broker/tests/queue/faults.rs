use tokio_util::sync::CancellationToken;
use winddown_broker::{ErrorKind, Fault, Operation, Queue, Receive, rules};
use winddown_harness::{Rule, Search, run_and_stop};

use super::{fails, loaded, passes, secs, take};

#[test]
fn a_refused_call_has_no_effect_and_one_whose_reply_is_lost_has() {
    passes(|| async {
        let jobs = Queue::new("jobs");
        for (fault, kind, queued) in [
            (Fault::Throttled, ErrorKind::RequestThrottled, 0),
            (Fault::ServerError, ErrorKind::InternalError, 0),
            (Fault::LostReply, ErrorKind::ConnectionLost, 1),
        ] {
            jobs.fail_next(Operation::Send, fault);
            assert_eq!(jobs.client().send("a").await.unwrap_err().kind(), kind);
            assert_eq!(jobs.counts().visible, queued);
        }
    });
}

#[test]
fn a_planned_fault_that_never_strikes_is_vacuous() {
    assert_eq!(
        fails(|| async { Queue::new("jobs").fail_next(Operation::Delete, Fault::Throttled) }).rule,
        Rule::VACUOUS
    );
}

#[test]
fn a_retried_release_may_undo_a_later_receive_without_blame() {
    passes(|| async {
        let jobs = loaded();
        let (client, work, first) = (jobs.client(), jobs.work(), take(&jobs).await);
        jobs.fail_next(Operation::Release, Fault::LostReply);
        client.release(&first).await.unwrap_err();
        let second = take(&jobs).await;
        let _ = client.release(&first).await;
        let third = take(&jobs).await;
        let _ = tokio::join!(work.run(&second), work.run(&third));
        client.delete(third).await.unwrap();
    });
}

#[test]
fn a_batch_can_fail_in_part() {
    passes(|| async {
        let jobs = Queue::new("jobs");
        jobs.fail_next(Operation::Send, Fault::FailedEntry);
        let results = jobs.client().send_batch(["a", "b"]).await.unwrap();
        assert!(results[0].is_err() && results[1].is_ok());
        assert_eq!(jobs.bodies(), ["b"]);
    });
}

#[test]
fn a_short_poll_can_miss_a_message_and_a_deleted_one_can_return() {
    passes(|| async {
        let jobs = loaded();
        jobs.fail_next(Operation::Receive, Fault::ShortReceive);
        assert_eq!(jobs.client().receive_with(Receive::up_to(1)).await, Ok(vec![]));
        jobs.fail_next(Operation::Delete, Fault::Duplicate);
        for _ in 0..2 {
            let message = take(&jobs).await;
            jobs.work().run(&message).await.unwrap();
            jobs.client().delete(message).await.unwrap();
        }
        assert!(jobs.bodies().is_empty());
    });
}

#[test]
fn a_short_receive_waits_for_a_long_poll_that_would_have_got_several() {
    passes(|| async {
        let jobs = Queue::new("jobs");
        jobs.fail_next(Operation::Receive, Fault::ShortReceive);
        for (added, most, got) in [(1, 10, 1), (4, 1, 1), (0, 10, 1), (0, 10, 2)] {
            (0..added).for_each(|_| jobs.preload("resize photo"));
            let messages = jobs.client().receive_with(Receive::up_to(most).wait(secs(20))).await.unwrap();
            assert_eq!(messages.len(), got);
            jobs.client().delete_batch(messages).await.unwrap();
        }
    });
}

#[test]
fn a_correct_worker_passes_under_every_fault_though_it_retries_nothing() {
    let outcome = Search::new().runs(2000).run(|| async {
        let (jobs, stop) = (Queue::new("jobs"), CancellationToken::new());
        jobs.allow_faults(Fault::ALL);
        ["a", "b", "c"].into_iter().for_each(|body| jobs.send(body));
        let (client, work) = (jobs.client(), jobs.work().may_fail());
        let worker = async {
            while !stop.is_cancelled() {
                let (mut done, mut left) = (Vec::new(), Vec::new());
                for message in client.receive_with(Receive::up_to(10).wait(secs(20))).await.unwrap_or_default() {
                    let finished = matches!(stop.run_until_cancelled(work.run(&message)).await, Some(Ok(())));
                    if finished { done.push(message) } else { left.push(message) }
                }
                let _ = tokio::join!(client.delete_batch(done), client.change_visibility_batch(left, secs(0)));
            }
        };
        run_and_stop(worker, || stop.cancel(), secs(30)).await;
    });
    let summary = outcome.unwrap_passed();
    for fault in ["throttled", "server_error", "lost_reply", "failed_entry", "duplicate", "short_receive"] {
        assert!(summary.times_decided(&format!("jobs.{fault}")) > 0, "no run met {fault}");
    }
}

async fn settle_under_faults(deletes: bool, attempts: u32) {
    let jobs = loaded();
    jobs.expect_retries();
    let message = take(&jobs).await;
    jobs.allow_faults(Fault::ALL);
    if deletes {
        jobs.work().run(&message).await.unwrap();
    }
    for _ in 0..attempts {
        let call = if deletes { jobs.client().delete(&message) } else { jobs.client().release(&message) };
        if call.await.is_ok() {
            break;
        }
    }
}

#[test]
fn a_refused_delete_or_release_must_be_retried_if_the_test_expects_that() {
    let failure = fails(|| settle_under_faults(true, 1));
    assert_eq!(
        (failure.rule, &*failure.message),
        (rules::NOT_RETRIED, "jobs #1 was left hidden when its delete failed")
    );
    assert_eq!(fails(|| settle_under_faults(false, 1)).message, "jobs #1 was left hidden when its release failed");
    passes(|| settle_under_faults(true, 3));
    passes(|| settle_under_faults(false, 3));
}
