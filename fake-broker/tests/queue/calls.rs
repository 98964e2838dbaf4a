//! A call on its way: its names, and what is left to the search.

use std::pin::pin;
use std::task::{Context, Waker};

use tokio::time::sleep;
use winddown_broker::Queue;
use winddown_harness::{Script, expect_sequence, kill, shutdown_requested};

use super::{fails, loaded, passes, search, secs, take};

async fn make_each_call(jobs: Queue) {
    let client = jobs.client();
    client.send("resize photo").await.unwrap();
    let message = take(&jobs).await;
    client.change_visibility(&message, secs(60)).await.unwrap();
    client.release(&message).await.unwrap();
    client.delete(take(&jobs).await).await.unwrap();
}

#[test]
fn each_call_and_its_effect_have_the_names_that_scripts_use() {
    passes(|| {
        let names = ["send", "enqueue", "extend", "extended", "release", "released", "delete", "deleted"];
        expect_sequence(names.map(|name| format!("jobs.{name}")));
        make_each_call(Queue::new("jobs"))
    });
}

#[test]
fn the_story_tells_each_call_and_drops_none() {
    let failure = fails(|| async {
        make_each_call(Queue::new("jobs")).await;
        panic!("to have a story");
    });
    let story = failure.to_string();
    assert!(story.contains(r#"#1 arrives: "resize photo""#) && story.contains("starts to release jobs #1"), "{story}");
    assert!(!story.contains("drops its"), "{story}");
}

#[test]
fn a_call_whose_caller_is_dropped_or_killed_may_or_may_not_land() {
    for (is_killed, lands) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
        let script = Script::new().choose("jobs.outlives_client", lands);
        let outcome = search().runs(20).script(script).run(move || async move {
            let jobs = Queue::new("jobs");
            shutdown_requested().await;
            {
                let mut send = pin!(jobs.client().send("resize photo"));
                assert!(send.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
                if is_killed {
                    kill().await;
                    sleep(secs(1)).await;
                }
            }
            sleep(secs(1)).await;
            assert_eq!(jobs.counts().visible, lands);
        });
        outcome.unwrap_passed();
    }
}

#[test]
fn a_replaced_receipt_may_or_may_not_delete() {
    for ignores in [0, 1] {
        let script = Script::new().choose("jobs.ignores_old_receipt", ignores);
        let outcome = search().runs(20).script(script).run(move || async move {
            let jobs = loaded();
            let (old, new) = (take(&jobs).await, take(&jobs).await);
            jobs.client().delete(old).await.unwrap();
            assert_eq!(jobs.counts().hidden, ignores);
            jobs.client().delete(new).await.unwrap();
            shutdown_requested().await;
        });
        outcome.unwrap_passed();
    }
}
