//! Where moto departs from AWS's documentation and we do not. Each test shows both answers.

use std::time::Duration;

use serde_json::{Value, json};

use crate::pair::Pair;

struct Queue {
    pair: Pair,
    url: String,
}

impl Queue {
    fn new(name: &str, fifo: bool, bodies: &[&str]) -> Self {
        let mut pair = Pair::new();
        let attributes =
            if fifo { json!({ "FifoQueue": "true", "ContentBasedDeduplication": "true" }) } else { json!({}) };
        let (_, url) = pair.create(name, attributes);
        let mut queue = Self { pair, url };
        for body in bodies {
            queue.ask("SendMessage", json!({ "MessageBody": body, "MessageGroupId": "g" }));
        }
        queue
    }

    fn ask(&mut self, operation: &str, mut request: Value) -> (Value, Value) {
        request["QueueUrl"] = self.url.as_str().into();
        self.pair.ask(operation, request)
    }

    fn bodies(&mut self, request: Value) -> (Vec<Value>, Vec<Value>) {
        let (ours, moto) = self.ask("ReceiveMessage", request);
        let bodies = |reply: Value| {
            reply["Messages"].as_array().into_iter().flatten().map(|message| message["Body"].clone()).collect()
        };
        (bodies(ours), bodies(moto))
    }

    fn handle(&mut self) -> Value {
        let (ours, moto) = self.ask("ReceiveMessage", json!({}));
        assert_eq!(ours, moto);
        ours["Messages"][0]["ReceiptHandle"].clone()
    }
}

fn error(code: &str) -> Value {
    json!({ "Error": format!("{code};Sender") })
}

#[test]
fn moto_accepts_a_fifo_delete_with_a_timed_out_handle() {
    let mut queue = Queue::new("lapsed", true, &["a"]);
    let handle = queue.handle();
    queue.pair.now += Duration::from_secs(31);
    assert_eq!(
        queue.ask("DeleteMessage", json!({ "ReceiptHandle": handle })),
        (error("InvalidParameterValue"), json!({}))
    );
}

#[test]
fn moto_ignores_a_receive_attempt_id() {
    let mut queue = Queue::new("attempt", true, &["a"]);
    let request = json!({ "ReceiveRequestAttemptId": "first" });
    queue.bodies(request.clone());
    assert_eq!(queue.bodies(request), (vec![json!("a")], vec![]));
}

#[test]
fn moto_forgets_a_deduplication_id_on_delete() {
    let mut queue = Queue::new("forgets", true, &["a"]);
    let handle = queue.handle();
    queue.ask("SendMessage", json!({ "MessageBody": "a", "MessageGroupId": "g" }));
    queue.ask("DeleteMessage", json!({ "ReceiptHandle": handle }));
    assert_eq!(queue.bodies(json!({})), (vec![], vec![]), "both dropped the duplicate of a message still in the queue");
    queue.ask("SendMessage", json!({ "MessageBody": "a", "MessageGroupId": "g" }));
    assert_eq!(queue.bodies(json!({})), (vec![], vec![json!("a")]));
}

#[test]
fn moto_has_another_code_for_changing_a_deleted_message() {
    let mut queue = Queue::new("deleted", false, &["a"]);
    let request = json!({ "ReceiptHandle": queue.handle(), "VisibilityTimeout": 5 });
    queue.ask("DeleteMessage", request.clone());
    assert_eq!(
        queue.ask("ChangeMessageVisibility", request),
        (error("InvalidParameterValue"), error("ReceiptHandleIsInvalid"))
    );
}

#[test]
fn moto_reorders_a_fifo_group_after_a_batch_times_out() {
    let mut queue = Queue::new("reorders", true, &["a", "b"]);
    let both = vec![json!("a"), json!("b")];
    assert_eq!(queue.bodies(json!({ "MaxNumberOfMessages": 2 })), (both.clone(), both));
    queue.pair.now += Duration::from_secs(31);
    assert_eq!(queue.bodies(json!({})), (vec![json!("a")], vec![json!("b")]));
}

#[test]
fn moto_refuses_a_delete_batch_that_repeats_a_handle() {
    let mut queue = Queue::new("repeats", false, &["a"]);
    let handle = queue.handle();
    let entries = ["x", "y"].map(|id| json!({ "Id": id, "ReceiptHandle": handle }));
    let (ours, moto) = queue.ask("DeleteMessageBatch", json!({ "Entries": entries }));
    assert_eq!(ours, json!({ "Successful": [{ "Id": "x" }, { "Id": "y" }] }));
    assert_eq!(moto, error("AWS.SimpleQueueService.BatchEntryIdsNotDistinct"));
}

#[test]
fn moto_accepts_an_empty_body_and_a_forbidden_character() {
    let mut queue = Queue::new("forbidden", false, &[]);
    for (body, code) in [("", "MissingParameter"), ("\0", "InvalidMessageContents")] {
        let (ours, moto) = queue.ask("SendMessage", json!({ "MessageBody": body }));
        assert_eq!(ours, error(code));
        assert!(moto["MessageId"].is_string());
    }
}

#[test]
fn moto_has_another_code_for_a_missing_dead_letter_queue() {
    let policy = json!({ "deadLetterTargetArn": "arn:aws:sqs:us-east-1:123456789012:absent", "maxReceiveCount": 1 });
    let request = json!({ "Attributes": { "RedrivePolicy": policy.to_string() } });
    let answers = Queue::new("orphan", false, &[]).ask("SetQueueAttributes", request);
    assert_eq!(answers, (error("InvalidParameterValue"), error("AWS.SimpleQueueService.NonExistentQueue")));
}
