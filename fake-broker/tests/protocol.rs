//! The shapes of the JSON protocol that no reference server confirms.
#![cfg(feature = "sqs")]

use std::time::Duration;

use serde_json::{Value, json};
use winddown_broker::model::Broker;
use winddown_broker::sqs::{self, Response};

fn ask(broker: &mut Broker, operation: &str, request: Value) -> (Response, Value) {
    let response =
        sqs::answer(broker, Duration::ZERO, &format!("AmazonSQS.{operation}"), request.to_string().as_bytes());
    let body = serde_json::from_slice(&response.body).unwrap();
    (response, body)
}

fn with_queues(names: &[&str]) -> Broker {
    let mut broker = Broker::default();
    for name in names {
        assert_eq!(ask(&mut broker, "CreateQueue", json!({ "QueueName": name })).0.status, 200);
    }
    broker
}

#[test]
fn an_error_has_its_type_its_legacy_code_and_its_status() {
    let (response, body) = ask(&mut with_queues(&[]), "GetQueueUrl", json!({ "QueueName": "jobs" }));
    assert_eq!(response.status, 400);
    assert!(
        response.headers.contains(&("x-amzn-query-error", "AWS.SimpleQueueService.NonExistentQueue;Sender".into()))
    );
    assert_eq!(
        body,
        json!({ "__type": "com.amazonaws.sqs#QueueDoesNotExist", "message": "the queue \"jobs\" does not exist" })
    );
}

#[test]
fn an_unsupported_operation_is_refused_by_name() {
    let (response, body) = ask(&mut with_queues(&[]), "TagQueue", json!({}));
    assert_eq!((response.status, &body["__type"]), (400, &json!("com.amazonaws.sqs#UnsupportedOperation")));
    assert!(body["message"].as_str().unwrap().contains("TagQueue"));
}

#[test]
fn a_malformed_request_is_refused_with_its_cause() {
    let mut broker = with_queues(&["jobs"]);
    let response = sqs::answer(&mut broker, Duration::ZERO, "AmazonSQS.SendMessage", b"{\"QueueUrl\":");
    assert!(String::from_utf8(response.body).unwrap().contains("line 1 column 12"));
    for (operation, request, cause) in [
        ("SendMessage", json!({}), "must contain QueueUrl"),
        ("DeleteMessage", json!({ "QueueUrl": "jobs" }), "must contain ReceiptHandle"),
        ("ReceiveMessage", json!({ "QueueUrl": "jobs", "WaitTimeSeconds": "soon" }), "soon"),
        ("ReceiveMessage", json!({ "QueueUrl": "jobs", "VisibilityTimeout": i64::MAX }), "VisibilityTimeout"),
        ("SetQueueAttributes", json!({ "QueueUrl": "jobs", "Attributes": { "Colour": "red" } }), "Colour"),
        ("SetQueueAttributes", json!({ "QueueUrl": "jobs", "Attributes": { "RedrivePolicy": "{" } }), "not JSON"),
    ] {
        let (response, body) = ask(&mut broker, operation, request);
        assert_eq!(response.status, 400);
        assert!(body["message"].as_str().unwrap().contains(cause), "{body}");
    }
}

#[test]
fn a_receive_shows_only_the_attributes_that_it_asks_for() {
    let mut broker = with_queues(&["jobs"]);
    assert_eq!(ask(&mut broker, "ReceiveMessage", json!({ "QueueUrl": "jobs" })).1, json!({}));
    let text = json!({ "DataType": "String", "StringValue": "x" });
    let attributes = json!({ "trace.id": text, "trace.flags": text, "tenant": text, "kind": text });
    ask(&mut broker, "SendMessage", json!({ "QueueUrl": "jobs", "MessageBody": "a", "MessageAttributes": attributes }));
    let request = json!({ "QueueUrl": "jobs", "MessageAttributeNames": ["trace.*", "kind"] });
    let message = ask(&mut broker, "ReceiveMessage", request).1["Messages"][0].take();
    assert_eq!(message["MessageAttributes"], json!({ "trace.id": text, "trace.flags": text, "kind": text }));
    assert_eq!(message["MD5OfBody"], "0cc175b9c0f1b6a831c399e269772661");
    assert_eq!(message.get("Attributes"), None);
}

#[test]
fn queues_are_listed_by_prefix_in_pages() {
    let mut broker = with_queues(&["job-b", "job-a", "mail"]);
    let url = |name| sqs::queue_url(sqs::ENDPOINT, name);
    let (_, first) = ask(&mut broker, "ListQueues", json!({ "QueueNamePrefix": "job", "MaxResults": 1 }));
    assert_eq!(first["QueueUrls"], json!([url("job-a")]));
    let (_, last) = ask(
        &mut broker,
        "ListQueues",
        json!({ "QueueNamePrefix": "job", "MaxResults": 1, "NextToken": first["NextToken"] }),
    );
    assert_eq!(last, json!({ "QueueUrls": [url("job-b")] }));
}

#[test]
fn an_attribute_needs_a_value_of_its_type() {
    let status = |data_type: &str, field: &str, value: &str| {
        let mut broker = with_queues(&["jobs"]);
        let url = ask(&mut broker, "GetQueueUrl", json!({ "QueueName": "jobs" })).1["QueueUrl"].clone();
        let attributes = json!({ "size": { "DataType": data_type, field: value } });
        let request = json!({ "QueueUrl": url, "MessageBody": "a", "MessageAttributes": attributes });
        ask(&mut broker, "SendMessage", request).0.status
    };
    assert_eq!([status("Number.px", "StringValue", "1.5"), status("Binary", "BinaryValue", "AQ==")], [200; 2]);
    let refused = [("Number", "StringValue", "big"), ("Number", "StringValue", "inf"), ("Binary", "BinaryValue", "")];
    assert_eq!(refused.map(|(data_type, field, value)| status(data_type, field, value)), [400; 3]);
}
