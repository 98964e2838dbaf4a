//! What becomes of a message that the program has been given.

use tokio::time::{sleep, timeout};
use winddown_broker::{Fault, Operation, Queue, rules};
use winddown_harness::{Rule, kill, shutdown_requested};

use super::{fails, headline, loaded, passes, search, secs, take};

#[test]
fn an_ignored_message_is_stranded() {
    let failure = fails(|| async { drop(take(&loaded()).await) });
    assert_eq!(headline(&failure), "stranded message: jobs #1 was received, then neither deleted nor released");
}

#[test]
fn a_deleted_or_released_message_passes_with_a_note_on_lost_work() {
    let summary = passes(|| async {
        let jobs = loaded();
        jobs.client().release(take(&jobs).await).await.unwrap();
        jobs.client().delete(take(&jobs).await).await.unwrap();
    });
    assert!(summary.notes.iter().any(|note| note.contains("lost work was not checked on jobs")));
}

#[test]
fn a_message_ignored_during_the_stop_is_stranded_though_another_consumer_gets_it_later() {
    let failure = fails(|| async {
        let jobs = loaded();
        shutdown_requested().await;
        take(&jobs).await;
        jobs.client().delete(take(&jobs).await).await.unwrap();
    });
    assert!(failure.message.ends_with("until its visibility timeout ran out"), "{failure}");
}

#[test]
fn shortening_the_timeout_is_a_deliberate_retry() {
    let summary = passes(|| async {
        let jobs = loaded();
        jobs.client().change_visibility(take(&jobs).await, secs(5)).await.unwrap();
    });
    assert!(summary.times_decided("jobs.retry") > 0);
}

#[test]
fn extending_the_timeout_settles_nothing() {
    let failure = fails(|| async {
        let jobs = loaded();
        jobs.client().change_visibility(take(&jobs).await, secs(60)).await.unwrap();
    });
    assert_eq!(failure.rule, rules::STRANDED);
}

async fn leave_failed_work(jobs: Queue) {
    let message = take(&jobs).await;
    let _ = jobs.work().try_wrap(&message, async { Err::<(), _>("no disk") }).await;
}

#[test]
fn failed_work_is_a_counted_retry_unless_redelivery_must_be_prompt() {
    assert!(passes(|| leave_failed_work(loaded())).times_decided("jobs.retry") > 0);
    let failure = fails(|| {
        let jobs = loaded();
        jobs.expect_prompt_redelivery();
        leave_failed_work(jobs)
    });
    assert_eq!(headline(&failure), "slow redelivery: jobs #1 was not released when its work failed");
}

#[test]
fn a_delete_left_to_a_detached_task_cures_nothing() {
    let failure = search().run(|| async {
        let jobs = loaded();
        let message = take(&jobs).await;
        jobs.work().run(&message).await.unwrap();
        shutdown_requested().await;
        tokio::spawn(jobs.client().delete(&message));
    });
    assert_eq!(
        headline(&failure.unwrap_failed()),
        "finished but not acknowledged: jobs #1 was handled, and then not deleted"
    );
}

#[test]
fn loss_fails_even_when_any_redelivery_is_allowed() {
    let failure = fails(|| async {
        let jobs = loaded();
        jobs.allow_any_redelivery();
        let message = take(&jobs).await;
        let _ = timeout(secs(1), jobs.work().takes(secs(2)).run(message.body())).await;
        jobs.client().delete(&message).await.unwrap();
    });
    assert_eq!(headline(&failure), "acknowledged but not finished: jobs #1 was deleted, but its work was cancelled");
}

#[test]
fn deleting_first_passes_if_the_work_then_finishes() {
    let summary = passes(|| async {
        let (jobs, message) = (Queue::new("jobs"), take(&loaded()).await);
        jobs.client().delete(&message).await.unwrap();
        jobs.work().run(message.id().to_string()).await.unwrap();
    });
    assert!(!summary.notes.iter().any(|note| note.contains("lost work")));
}

#[test]
fn sending_a_message_on_is_no_loss() {
    passes(|| async {
        let (jobs, parked) = (loaded(), Queue::new("parked"));
        let (_work, message) = (jobs.work(), take(&jobs).await);
        parked.client().send(message.body()).await.unwrap();
        jobs.client().delete(&message).await.unwrap();
    });
}

#[test]
fn the_send_that_made_a_message_does_not_excuse_its_loss() {
    let failure = fails(|| async {
        let jobs = Queue::new("jobs");
        let _work = jobs.work();
        jobs.client().send("resize photo").await.unwrap();
        jobs.client().delete(take(&jobs).await).await.unwrap();
    });
    assert_eq!(headline(&failure), "acknowledged but not finished: jobs #1 was deleted, but its work never started");
}

async fn handle_twice(jobs: Queue) {
    jobs.work().run(&take(&jobs).await).await.unwrap();
    let again = take(&jobs).await;
    jobs.work().run(&again).await.unwrap();
    jobs.client().delete(&again).await.unwrap();
}

#[test]
fn finishing_twice_fails_unless_any_redelivery_is_allowed() {
    assert_eq!(
        headline(&fails(|| handle_twice(loaded()))),
        "handled twice: jobs #1 had its work finished a second time"
    );
    passes(|| {
        let jobs = loaded();
        jobs.allow_any_redelivery();
        handle_twice(jobs)
    });
}

#[test]
fn any_redelivery_lets_the_exit_cut_work_off() {
    let summary = passes(|| async {
        let jobs = loaded();
        jobs.allow_any_redelivery();
        tokio::spawn(jobs.work().takes(secs(100_000)).run(take(&jobs).await.number()));
        sleep(secs(1)).await;
    });
    assert!(summary.times_decided("jobs.redelivery") > 0);
}

#[test]
fn a_body_is_a_key_unless_two_messages_in_hand_share_it() {
    passes(|| async {
        for jobs in [loaded(), loaded()] {
            let message = take(&jobs).await;
            jobs.work().run(message.body()).await.unwrap();
            jobs.client().delete(message).await.unwrap();
        }
    });
    let failure = fails(|| async {
        let (jobs, _) = (loaded(), loaded());
        let (first, _) = (take(&jobs).await, take(&jobs).await);
        let _ = jobs.work().run(first.body()).await;
    });
    assert!(headline(&failure).starts_with("misuse of winddown: jobs #1 and #2 both have the body"), "{failure}");
}

#[test]
fn a_dead_letters_id_is_a_key_in_its_new_queue() {
    passes(|| async {
        let (dead, jobs) = (Queue::new("dead"), loaded());
        dead.preload("earlier");
        let jobs = jobs.dead_letters(&dead, 1);
        jobs.client().release(take(&jobs).await).await.unwrap();
        assert_eq!(jobs.client().receive().await, Ok(None));
        for _ in 0..2 {
            let message = take(&dead).await;
            dead.work().run(message.id().to_string()).await.unwrap();
            dead.client().delete(message).await.unwrap();
        }
    });
}

#[test]
fn work_on_no_message_is_a_misuse() {
    let failure = fails(|| async {
        let jobs = loaded();
        take(&jobs).await;
        let _ = jobs.work().run("resize foto").await;
    });
    assert_eq!(failure.rule, Rule::MISUSE);
}

#[test]
fn a_successor_may_repeat_what_a_killed_program_finished() {
    passes(|| async {
        let jobs = loaded();
        jobs.work().run(&take(&jobs).await).await.unwrap();
        kill().await;
        let again = take(&jobs).await;
        jobs.work().run(&again).await.unwrap();
        jobs.client().delete(&again).await.unwrap();
    });
}

#[test]
fn a_kill_loses_what_was_deleted_first() {
    let failure = fails(|| async {
        let jobs = loaded();
        let message = take(&jobs).await;
        tokio::spawn(jobs.work().takes(secs(5)).run(message.number()));
        jobs.client().delete(&message).await.unwrap();
        kill().await;
    });
    assert_eq!(failure.rule, rules::LOST);
}

#[test]
fn input_that_no_run_takes_is_vacuous() {
    assert_eq!(fails(|| async { Queue::new("jobs").send("resize photo") }).rule, Rule::VACUOUS);
}

/// One consumer, whose job takes a minute. Each renewal buys 30 s, and they come 20 s apart.
async fn renew_a_long_job(jobs: Queue, renewals: u32) {
    let message = take(&jobs).await;
    let heartbeat = async {
        for _ in 0..renewals {
            sleep(secs(20)).await;
            let _ = jobs.client().change_visibility(&message, secs(30)).await;
        }
    };
    let work = jobs.work();
    tokio::join!(work.wrap(&message, sleep(secs(60))), heartbeat);
    jobs.client().delete(&message).await.unwrap();
}

#[test]
fn a_heartbeat_that_ends_before_its_work_fails_with_one_consumer_too() {
    let failure = fails(|| renew_a_long_job(loaded(), 1));
    assert_eq!(failure.rule, rules::HANDLED_TWICE);
    assert!(failure.message.contains("#1 stopped being renewed and was visible from 50.0"), "{failure}");
    assert_eq!(passes(|| renew_a_long_job(loaded(), 2)).times_decided("jobs.outlasted_timeout"), 0);
}

#[test]
fn work_may_outlast_a_timeout_that_was_never_renewed_or_when_any_redelivery_is_allowed() {
    assert!(passes(|| renew_a_long_job(loaded(), 0)).times_decided("jobs.outlasted_timeout") > 0);
    passes(|| {
        let jobs = loaded();
        jobs.allow_any_redelivery();
        renew_a_long_job(jobs, 1)
    });
}

#[test]
fn a_renewal_that_a_fault_refused_excuses_the_lapse() {
    passes(|| {
        let jobs = loaded();
        jobs.fail_next(Operation::ChangeVisibility, Fault::Throttled);
        renew_a_long_job(jobs, 2)
    });
}

#[test]
fn the_advice_tells_a_message_that_never_reached_its_handler_from_one_that_did() {
    async fn strand(starts: bool) {
        let jobs = loaded();
        let (message, work) = (take(&jobs).await, jobs.work());
        if starts {
            timeout(secs(1), work.wrap(&message, sleep(secs(2)))).await.unwrap_err();
        }
    }
    let (waiting, started) = (fails(|| strand(false)), fails(|| strand(true)));
    assert_eq!([waiting.rule, started.rule], [rules::STRANDED; 2]);
    assert!(waiting.to_string().contains("No work had started on it"), "{waiting}");
    assert!(!started.to_string().contains("No work had started on it"), "{started}");
}
