//! Which message a piece of work, or a send, is credited to.

use tokio::time::{sleep, timeout};
use winddown_broker::{Queue, rules};

use super::{fails, loaded, passes, secs, take};

#[test]
fn work_keyed_by_a_body_ends_on_the_message_that_it_began_on() {
    passes(|| async {
        let (jobs, _) = (loaded(), loaded());
        let first = take(&jobs).await;
        let second = jobs.work().wrap(first.body(), take(&jobs)).await;
        jobs.client().delete(first).await.unwrap();
        jobs.client().release(second).await.unwrap();
    });
}

#[test]
fn a_message_may_be_deleted_first_and_then_sent_on() {
    passes(|| async {
        let (jobs, parked) = (loaded(), Queue::new("parked"));
        let (_work, message) = (jobs.work(), take(&jobs).await);
        jobs.client().delete(&message).await.unwrap();
        parked.client().send(message.body()).await.unwrap();
    });
}

#[test]
fn a_send_during_the_work_does_not_finish_it() {
    let failure = fails(|| async {
        let (jobs, audit) = (loaded(), Queue::new("audit"));
        let message = take(&jobs).await;
        let job = async {
            audit.client().send(message.body()).await.unwrap();
            sleep(secs(2)).await;
        };
        timeout(secs(1), jobs.work().wrap(&message, job)).await.unwrap_err();
        jobs.client().delete(&message).await.unwrap();
    });
    assert_eq!(failure.rule, rules::LOST);
}

/// Takes two messages with one body, finishes some, sends the body on some times, and deletes both.
async fn hand_over(finished: usize, sends: usize) {
    let (jobs, _, parked) = (loaded(), loaded(), Queue::new("parked"));
    let (work, messages) = (jobs.work(), [take(&jobs).await, take(&jobs).await]);
    for message in &messages[..finished] {
        work.run(message).await.unwrap();
    }
    for _ in 0..sends {
        parked.client().send(messages[0].body()).await.unwrap();
    }
    jobs.client().delete_batch(messages).await.unwrap();
}

#[test]
fn each_send_hands_over_one_unfinished_message() {
    passes(|| hand_over(0, 2));
    passes(|| hand_over(1, 1));
    assert_eq!(fails(|| hand_over(0, 1)).message, "jobs #2 was deleted, but its work never started");
}

#[test]
fn a_loss_says_whether_the_work_had_failed_or_was_still_running() {
    async fn lose(takes: u64) {
        let jobs = loaded();
        let message = take(&jobs).await;
        tokio::spawn(jobs.work().try_wrap(message.number(), async move {
            sleep(secs(takes)).await;
            Err::<(), _>("no disk")
        }));
        sleep(secs(2)).await;
        jobs.client().delete(&message).await.unwrap();
    }
    assert_eq!(fails(|| lose(1)).message, "jobs #1 was deleted, but its work failed");
    assert_eq!(fails(|| lose(100_000)).message, "jobs #1 was deleted, but its work was still running");
}
