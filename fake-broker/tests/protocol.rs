//! The shapes of the JSON protocol that no reference server confirms.
#![cfg(feature = "sqs")]

use std::time::Duration;

use serde_json::{Value, json};
use winddown_broker::internal::{self, Broker};
use winddown_broker::sqs::{self, Response};

fn ask(broker: &mut Broker, operation: &str, request: Value) -> (Response, Value) {
    let response =
        internal::answer(broker, Duration::ZERO, &format!("AmazonSQS.{operation}"), request.to_string().as_bytes());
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
    let response = internal::answer(&mut broker, Duration::ZERO, "AmazonSQS.SendMessage", b"{\"QueueUrl\":");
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

fn with_fifo_queue() -> Broker {
    let mut broker = with_queues(&["jobs"]);
    let attributes = json!({ "FifoQueue": "true", "ContentBasedDeduplication": "true" });
    ask(&mut broker, "CreateQueue", json!({ "QueueName": "jobs.fifo", "Attributes": attributes }));
    broker
}

fn send_in_group(broker: &mut Broker, body: &str) {
    ask(broker, "SendMessage", json!({ "QueueUrl": "jobs.fifo", "MessageBody": body, "MessageGroupId": "g" }));
}

fn receive(broker: &mut Broker, queue: &str) -> Vec<Value> {
    let (_, reply) = ask(broker, "ReceiveMessage", json!({ "QueueUrl": queue, "MaxNumberOfMessages": 10 }));
    reply["Messages"].as_array().cloned().unwrap_or_default()
}

#[test]
fn a_fifo_group_is_delivered_up_to_its_first_hidden_message() {
    let mut broker = with_fifo_queue();
    ["a", "b", "c"].into_iter().for_each(|body| send_in_group(&mut broker, body));
    let held = receive(&mut broker, "jobs.fifo");
    let mut bodies_after_releasing = |index: usize| {
        let request =
            json!({ "QueueUrl": "jobs.fifo", "ReceiptHandle": held[index]["ReceiptHandle"], "VisibilityTimeout": 0 });
        ask(&mut broker, "ChangeMessageVisibility", request);
        receive(&mut broker, "jobs.fifo").iter().map(|message| message["Body"].clone()).collect::<Value>()
    };
    assert_eq!([bodies_after_releasing(2), bodies_after_releasing(0)], [json!([]), json!(["a"])]);
}

#[test]
fn a_purge_forgets_deduplication_ids() {
    let mut broker = with_fifo_queue();
    send_in_group(&mut broker, "a");
    ask(&mut broker, "PurgeQueue", json!({ "QueueUrl": "jobs.fifo" }));
    send_in_group(&mut broker, "a");
    assert_eq!(receive(&mut broker, "jobs.fifo").len(), 1);
}

#[test]
fn a_fifo_entry_with_no_group_fails_its_whole_batch() {
    let mut broker = with_fifo_queue();
    let entries = json!([{ "Id": "a", "MessageBody": "a", "MessageGroupId": "g" }, { "Id": "b", "MessageBody": "b" }]);
    let (_, body) = ask(&mut broker, "SendMessageBatch", json!({ "QueueUrl": "jobs.fifo", "Entries": entries }));
    assert_eq!(body["__type"], "com.amazonaws.sqs#MissingRequiredParameterException");
    assert!(receive(&mut broker, "jobs.fifo").is_empty());
}

#[test]
fn a_heartbeat_that_loses_to_a_delete_gets_the_codes_and_words_that_clients_match() {
    let mut broker = with_queues(&["jobs"]);
    ask(&mut broker, "SendMessage", json!({ "QueueUrl": "jobs", "MessageBody": "a" }));
    let handle = receive(&mut broker, "jobs")[0]["ReceiptHandle"].take();
    let request = json!({ "QueueUrl": "jobs", "Id": "a", "ReceiptHandle": handle, "VisibilityTimeout": 5 });
    ask(&mut broker, "DeleteMessage", request.clone());
    let (_, single) = ask(&mut broker, "ChangeMessageVisibility", request.clone());
    let (_, batch) =
        ask(&mut broker, "ChangeMessageVisibilityBatch", json!({ "QueueUrl": "jobs", "Entries": [request] }));
    assert_eq!(single["__type"], "com.amazonaws.sqs#InvalidParameterValueException");
    assert_eq!(batch["Failed"][0]["Code"], "ReceiptHandleIsInvalid");
    for words in [&single["message"], &batch["Failed"][0]["Message"]] {
        assert!(words.as_str().unwrap().contains("not available for visibility timeout change"), "{words}");
    }
}

#[test]
fn an_attribute_may_be_named_in_any_script_and_holds_no_control_character() {
    let status = |name: &str, data_type: &str, value: &str| {
        let attributes = json!({ name: { "DataType": data_type, "StringValue": value } });
        let request = json!({ "QueueUrl": "jobs", "MessageBody": "a", "MessageAttributes": attributes });
        ask(&mut with_queues(&["jobs"]), "SendMessage", request).0.status
    };
    assert_eq!(status("größe", "String", "a\tb"), 200);
    let long_type = format!("String.{}", "x".repeat(250));
    assert_eq!([status("a§", "String", "x"), status("a", "String", "\x08"), status("a", &long_type, "x")], [400; 3]);
}

#[test]
fn a_trace_header_has_a_digest_of_its_own() {
    let attributes = json!({ "AWSTraceHeader": { "DataType": "String", "StringValue": "Root=1" } });
    let send = |field: &str| {
        let request = json!({ "QueueUrl": "jobs", "MessageBody": "a", field: attributes });
        ask(&mut with_queues(&["jobs"]), "SendMessage", request).1[format!("MD5Of{field}")].take()
    };
    assert_eq!(send("MessageSystemAttributes").as_str().unwrap(), send("MessageAttributes"));
}

#[test]
fn a_queue_can_be_created_again_with_the_defaults_that_it_shows() {
    let mut broker = with_fifo_queue();
    let defaults = json!({ "SqsManagedSseEnabled": "true", "FifoThroughputLimit": "perQueue" });
    let request = json!({ "QueueUrl": "jobs.fifo", "AttributeNames": ["SqsManagedSseEnabled", "FifoThroughputLimit"] });
    assert_eq!(ask(&mut broker, "GetQueueAttributes", request).1["Attributes"], defaults);
    assert_eq!(
        ask(&mut broker, "CreateQueue", json!({ "QueueName": "jobs.fifo", "Attributes": defaults })).0.status,
        200
    );
}

#[test]
fn a_standard_queue_knows_no_fifo_attribute() {
    for attributes in [json!({ "FifoQueue": "false" }), json!({ "FifoThroughputLimit": "perQueue" })] {
        let (_, body) =
            ask(&mut with_queues(&[]), "CreateQueue", json!({ "QueueName": "a", "Attributes": attributes }));
        assert_eq!(body["__type"], "com.amazonaws.sqs#InvalidAttributeName");
    }
}

#[test]
fn a_dead_letter_queue_is_named_by_its_arn() {
    let status = |target: &str| {
        let policy = json!({ "deadLetterTargetArn": target, "maxReceiveCount": 1 }).to_string();
        let request = json!({ "QueueName": "jobs", "Attributes": { "RedrivePolicy": policy } });
        ask(&mut with_queues(&["dead"]), "CreateQueue", request).0.status
    };
    assert_eq!(
        ["arn:aws:sqs:us-east-1:123456789012:dead", "dead", "arn:aws:sns:us-east-1:1:dead"].map(status),
        [200, 400, 400]
    );
}
