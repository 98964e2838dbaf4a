//! Limits and bad requests.

use serde_json::{Value, json};

use crate::pair::Pair;

#[test]
fn both_refuse_the_same_requests_with_the_same_codes() {
    let mut pair = Pair::new();
    let (name, url) = pair.create("limits", json!({ "MaximumMessageSize": "1024" }));
    let (_, large) = pair.create("large", json!({}));
    let (_, fifo) = pair.create("limits", json!({ "FifoQueue": "true" }));
    let entries =
        |ids: &[&str], body: &str| -> Value { ids.iter().map(|id| json!({ "Id": id, "MessageBody": body })).collect() };
    let eleven = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"];
    let attribute = |name: &str, kind: &str| json!({ name: { "DataType": kind, "StringValue": "x" } });
    let refused = [
        ("GetQueueUrl", json!({ "QueueName": "absent" })),
        ("CreateQueue", json!({ "QueueName": name, "Attributes": { "MaximumMessageSize": "2048" } })),
        ("CreateQueue", json!({ "QueueName": "two words" })),
        ("CreateQueue", json!({ "QueueName": "plain", "Attributes": { "FifoQueue": "true" } })),
        ("CreateQueue", json!({ "QueueName": "tiny", "Attributes": { "MaximumMessageSize": "1023" } })),
        ("GetQueueAttributes", json!({ "QueueUrl": url, "AttributeNames": ["Colour"] })),
        ("PurgeQueue", json!({ "QueueUrl": format!("{url}-absent") })),
        ("ReceiveMessage", json!({ "QueueUrl": format!("{url}-absent") })),
        ("ReceiveMessage", json!({ "QueueUrl": url, "MaxNumberOfMessages": 11 })),
        ("ReceiveMessage", json!({ "QueueUrl": url, "MaxNumberOfMessages": 0 })),
        ("ReceiveMessage", json!({ "QueueUrl": url, "WaitTimeSeconds": 21 })),
        ("ReceiveMessage", json!({ "QueueUrl": url, "WaitTimeSeconds": -1 })),
        ("ReceiveMessage", json!({ "QueueUrl": url, "VisibilityTimeout": 43_201 })),
        ("SendMessage", json!({ "QueueUrl": url, "MessageBody": "x".repeat(1025) })),
        ("SendMessage", json!({ "QueueUrl": large, "MessageBody": "x".repeat((1 << 20) + 1) })),
        ("SendMessage", json!({ "QueueUrl": url, "MessageBody": "x", "DelaySeconds": 901 })),
        (
            "SendMessage",
            json!({ "QueueUrl": url, "MessageBody": "x", "MessageAttributes": attribute("a b", "String") }),
        ),
        ("SendMessage", json!({ "QueueUrl": url, "MessageBody": "x", "MessageAttributes": attribute("a", "Colour") })),
        ("SendMessage", json!({ "QueueUrl": fifo, "MessageBody": "x", "MessageDeduplicationId": "1" })),
        ("SendMessage", json!({ "QueueUrl": fifo, "MessageBody": "x", "MessageGroupId": "g" })),
        (
            "SendMessage",
            json!({ "QueueUrl": fifo, "MessageBody": "x", "MessageGroupId": "g", "MessageDeduplicationId": "1", "DelaySeconds": 1 }),
        ),
        ("SendMessageBatch", json!({ "QueueUrl": url, "Entries": [] })),
        ("SendMessageBatch", json!({ "QueueUrl": url, "Entries": entries(&eleven, "x") })),
        ("SendMessageBatch", json!({ "QueueUrl": url, "Entries": entries(&["a", "a"], "x") })),
        ("SendMessageBatch", json!({ "QueueUrl": url, "Entries": entries(&["a b"], "x") })),
        ("SendMessageBatch", json!({ "QueueUrl": large, "Entries": entries(&["a", "b"], &"x".repeat(600_000)) })),
    ];
    for (operation, request) in refused {
        let reply = pair.agree(operation, request);
        assert!(reply["Error"].is_string(), "{} gave {reply}", pair.history.last().unwrap());
    }
    for (url, size) in [(&url, 1024), (&large, 1 << 20)] {
        let reply = pair.agree("SendMessage", json!({ "QueueUrl": url, "MessageBody": "x".repeat(size) }));
        assert!(reply["MessageId"].is_string());
    }
}

#[test]
fn both_describe_find_purge_and_delete_a_queue_alike() {
    let mut pair = Pair::new();
    let (name, url) = pair.create("admin", json!({}));
    let names = [
        "QueueArn",
        "VisibilityTimeout",
        "DelaySeconds",
        "MaximumMessageSize",
        "MessageRetentionPeriod",
        "ReceiveMessageWaitTimeSeconds",
        "ApproximateNumberOfMessages",
    ];
    let describe = json!({ "QueueUrl": url, "AttributeNames": names });
    pair.agree("GetQueueUrl", json!({ "QueueName": name }));
    pair.agree("CreateQueue", json!({ "QueueName": name }));
    pair.agree("SendMessage", json!({ "QueueUrl": url, "MessageBody": "x" }));
    assert_eq!(pair.agree("GetQueueAttributes", describe.clone())["Attributes"]["ApproximateNumberOfMessages"], "1");
    pair.agree("SetQueueAttributes", json!({ "QueueUrl": url, "Attributes": { "VisibilityTimeout": "7" } }));
    pair.agree("PurgeQueue", json!({ "QueueUrl": url }));
    assert_eq!(pair.agree("GetQueueAttributes", describe.clone())["Attributes"]["ApproximateNumberOfMessages"], "0");
    pair.agree("DeleteQueue", json!({ "QueueUrl": url }));
    assert!(pair.agree("GetQueueAttributes", describe)["Error"].is_string());
}
