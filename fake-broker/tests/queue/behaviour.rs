//! The queue as a client sees it, under every order that the search tries.

use std::time::Duration;

use tokio::time::Instant;
use winddown_broker::{Client, ErrorKind, NewMessage, Queue, Receive};
use winddown_harness::{Rule, shutdown_requested};

use super::{fails, loaded, passes, search, secs, take};

#[test]
fn clients_and_their_futures_can_go_to_any_task() {
    fn shareable<T: Clone + Send + Sync + 'static>() {}
    shareable::<Client>();
    shareable::<Queue>();
    passes(|| async {
        let client = loaded().client();
        let message = tokio::spawn(client.receive()).await.unwrap().unwrap().unwrap();
        tokio::spawn(client.delete(&message)).await.unwrap().unwrap();
    });
}

#[test]
fn a_round_trip_takes_from_1_to_30_ms_even_when_it_fails() {
    passes(|| async {
        let (client, start) = (Queue::new("jobs").client(), Instant::now());
        assert_eq!(client.receive_with(Receive::up_to(11)).await.unwrap_err().kind(), ErrorKind::InvalidParameterValue);
        let middle = Instant::now();
        assert_eq!(client.send("").await.unwrap_err().kind(), ErrorKind::MissingParameter);
        for took in [middle - start, middle.elapsed()] {
            assert!((Duration::from_millis(1)..=Duration::from_millis(30)).contains(&took), "{took:?}");
        }
    });
}

#[test]
fn a_long_poll_ends_empty_after_its_wait_or_as_soon_as_a_delay_does() {
    passes(|| async {
        let (client, start) = (Queue::new("jobs").client(), Instant::now());
        client.send(NewMessage::new("later").delay(secs(25))).await.unwrap();
        assert_eq!(client.receive().await, Ok(None));
        assert_eq!(start.elapsed().as_secs(), 20);
        let message = client.receive().await.unwrap().unwrap();
        assert_eq!(start.elapsed().as_secs(), 25);
        client.delete(message).await.unwrap();
    });
}

#[test]
fn of_two_consumers_one_gets_the_message() {
    passes(|| async {
        let jobs = Queue::new("jobs");
        jobs.send_within(secs(1)..=secs(2), "resize photo");
        let (first, second) = tokio::join!(jobs.client().receive(), jobs.client().receive());
        let messages: Vec<_> = [first, second].into_iter().flatten().flatten().collect();
        assert_eq!(messages.len(), 1);
        jobs.client().delete_batch(messages).await.unwrap();
    });
}

#[test]
fn a_fifo_queue_delivers_the_tests_messages_in_order() {
    passes(|| async {
        let jobs = Queue::new("jobs.fifo");
        ["a", "b", "a", "c"].into_iter().for_each(|body| jobs.send(body));
        for body in ["a", "b", "c"] {
            let message = take(&jobs).await;
            assert_eq!(message.body(), body);
            jobs.client().delete(message).await.unwrap();
        }
    });
}

#[test]
fn a_dead_letter_reaches_a_poll_that_waits_on_its_queue() {
    passes(|| async {
        let dead = Queue::new("dead");
        let jobs = loaded().dead_letters(&dead, 1);
        let waiting = tokio::spawn(dead.client().receive());
        jobs.client().release(take(&jobs).await).await.unwrap();
        assert_eq!(jobs.client().receive_with(Receive::up_to(1)).await, Ok(vec![]));
        let letter = waiting.await.unwrap().unwrap().unwrap();
        assert_eq!((jobs.bodies(), dead.bodies()), (vec![], vec!["resize photo".into()]));
        dead.client().delete(letter).await.unwrap();
    });
}

#[test]
fn a_batch_holds_one_to_ten_entries_and_a_mebibyte() {
    let outcome = search().runs(1).run(|| async {
        let client = Queue::new("jobs").client();
        let refusal = async |entries, bytes| client.send_batch(vec!["a".repeat(bytes); entries]).await.err();
        assert_eq!(refusal(10, 1).await, None);
        assert_eq!(refusal(0, 1).await.unwrap().kind(), ErrorKind::EmptyBatchRequest);
        assert_eq!(refusal(11, 1).await.unwrap().kind(), ErrorKind::TooManyEntriesInBatchRequest);
        assert_eq!(refusal(2, (1 << 19) + 1).await.unwrap().kind(), ErrorKind::BatchRequestTooLong);
        shutdown_requested().await;
    });
    outcome.unwrap_passed();
}

#[test]
fn a_name_or_message_that_sqs_would_refuse_panics_with_the_reason() {
    let failure = fails(|| async { drop(Queue::new("my jobs")) });
    assert_eq!(failure.rule, Rule::MISUSE);
    assert!(failure.to_string().contains("the queue name \"my jobs\" must be"), "{failure}");
    assert!(fails(|| async { Queue::new("jobs").send("") }).to_string().contains("must not be empty"));
}

#[cfg(feature = "sqs")]
#[test]
fn the_wire_protocol_is_held_to_the_same_rules() {
    let failure = fails(|| async {
        let jobs = loaded();
        let request = format!(r#"{{"QueueUrl": "{}", "WaitTimeSeconds": 20}}"#, jobs.url());
        let response = jobs.client().handle("AmazonSQS.ReceiveMessage", request.as_bytes()).await.unwrap();
        assert!(String::from_utf8(response.body).unwrap().contains("resize photo"));
    });
    assert_eq!(failure.rule, winddown_broker::rules::STRANDED);
}
