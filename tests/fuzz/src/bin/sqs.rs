#![no_main]

use std::collections::BTreeSet;
use std::time::Duration;

use arbitrary::{Result, Unstructured};
use serde_json::{Map, Value, json};
use winddown::broker::internal::{self, Broker};

const QUEUES: [&str; 4] = ["jobs", "jobs.fifo", "dead", "new"];
const TEXTS: &str =
    "All .* true false String Number Binary 1.5 AA== queue messageGroup 0 1 60 1024 18446744073709551615";
const ATTRIBUTES: &str = "VisibilityTimeout ReceiveMessageWaitTimeSeconds DelaySeconds MessageRetentionPeriod \
    MaximumMessageSize FifoQueue ContentBasedDeduplication DeduplicationScope RedrivePolicy Policy AWSTraceHeader a";
const SEND: &str =
    "Id MessageBody DelaySeconds MessageGroupId MessageDeduplicationId MessageAttributes MessageSystemAttributes";
const BY_RECEIPT: &str = "Id ReceiptHandle VisibilityTimeout";
const RECEIVE: &str = "MaxNumberOfMessages WaitTimeSeconds VisibilityTimeout ReceiveRequestAttemptId AttributeNames \
    MessageAttributeNames";
const OPERATIONS: [(&str, &str); 14] = [
    ("SendMessage", SEND),
    ("SendMessageBatch", SEND),
    ("ReceiveMessage", RECEIVE),
    ("DeleteMessage", BY_RECEIPT),
    ("DeleteMessageBatch", BY_RECEIPT),
    ("ChangeMessageVisibility", BY_RECEIPT),
    ("ChangeMessageVisibilityBatch", BY_RECEIPT),
    ("CreateQueue", "QueueName Attributes"),
    ("GetQueueUrl", "QueueName"),
    ("ListQueues", "QueueNamePrefix MaxResults NextToken"),
    ("GetQueueAttributes", "AttributeNames"),
    ("SetQueueAttributes", "Attributes"),
    ("PurgeQueue", ""),
    ("DeleteQueue", ""),
];

#[derive(Default)]
struct Session {
    broker: Broker,
    now: Duration,
    offered: BTreeSet<String>,
    handles: Vec<String>,
}

impl Session {
    fn ask(&mut self, operation: &str, body: &[u8]) -> Option<Value> {
        let response = internal::answer(&mut self.broker, self.now, &format!("AmazonSQS.{operation}"), body);
        let reply: Value = serde_json::from_slice(&response.body).unwrap();
        assert!(response.headers.iter().all(|(_, value)| value.bytes().all(|byte| byte.is_ascii_graphic())));
        if response.status != 200 {
            assert!((400..500).contains(&response.status) && reply["__type"].is_string(), "{reply}");
            assert!(reply["message"].as_str().is_some_and(|reason| !reason.is_empty()), "{reply}");
        }
        (response.status == 200).then_some(reply)
    }

    fn step(&mut self, input: &mut Unstructured<'_>) -> Result<()> {
        self.now += Duration::from_secs(*input.choose(&[0, 0, 0, 1, 31, 301, 43_200, 1_300_000])?);
        let ((operation, keys), url) = (*input.choose(&OPERATIONS)?, *input.choose(&QUEUES)?);
        let mut request = match operation.ends_with("Batch") {
            true => json!({ "Entries": several(input, 11, |input| self.fields(input, keys))? }),
            false => self.fields(input, keys)?,
        };
        request["QueueUrl"] = url.into();
        let mut body = request.to_string().into_bytes();
        let is_damaged = input.arbitrary::<u8>()? == 1;
        if is_damaged {
            let at = input.choose_index(body.len())?;
            body.splice(at..=at, input.arbitrary::<Vec<u8>>()?);
        }
        self.note_bodies(&serde_json::from_slice(&body).unwrap_or_default());
        let Some(reply) = self.ask(operation, &body) else { return Ok(()) };
        if let Some(entries) = request["Entries"].as_array().filter(|_| !is_damaged) {
            let count = |key: &str| reply[key].as_array().unwrap().len();
            assert_eq!(count("Successful") + count("Failed"), entries.len());
        }
        for message in reply["Messages"].as_array().into_iter().flatten() {
            assert!(self.offered.contains(message["Body"].as_str().unwrap()), "{message}");
            self.handles.push(message["ReceiptHandle"].as_str().unwrap().to_owned());
            // A FIFO queue's handle expires with its timeout, which may be zero.
            if url == "jobs" && !is_damaged && input.arbitrary()? {
                let delete = json!({ "QueueUrl": url, "ReceiptHandle": message["ReceiptHandle"] });
                assert!(self.ask("DeleteMessage", delete.to_string().as_bytes()).is_some(), "{message}");
            }
        }
        Ok(())
    }

    fn note_bodies(&mut self, request: &Value) {
        let sends = request["Entries"].as_array().into_iter().flatten().chain([request]);
        self.offered.extend(sends.filter_map(|send| send["MessageBody"].as_str().map(str::to_owned)));
    }

    fn fields(&self, input: &mut Unstructured<'_>, keys: &str) -> Result<Value> {
        let mut fields = Map::new();
        for key in keys.split_whitespace() {
            if input.arbitrary()? {
                fields.insert(key.to_owned(), self.value(input, key)?);
            }
        }
        Ok(fields.into())
    }

    fn value(&self, input: &mut Unstructured<'_>, key: &str) -> Result<Value> {
        Ok(match key {
            "QueueName" if input.arbitrary()? => (*input.choose(&QUEUES)?).into(),
            "ReceiptHandle" if !self.handles.is_empty() && input.arbitrary()? => {
                input.choose(&self.handles)?.clone().into()
            }
            "ReceiptHandle" => {
                let [queue, message, receive] = input.arbitrary::<[u8; 3]>()?;
                format!("{queue}-0000-4000-8000-{message}+{receive}").into()
            }
            "Attributes" => several(input, 3, |input| {
                let name = word(input, ATTRIBUTES)?;
                let policy =
                    json!({ "deadLetterTargetArn": input.choose(&QUEUES)?, "maxReceiveCount": number(input)? });
                let value = if name == "RedrivePolicy" { policy.to_string() } else { word(input, TEXTS)? };
                Ok((name, value))
            })?
            .into_iter()
            .collect(),
            _ if key.ends_with("Attributes") => several(input, 11, |input| {
                Ok((word(input, ATTRIBUTES)?, self.fields(input, "DataType StringValue BinaryValue")?))
            })?
            .into_iter()
            .collect(),
            _ if key.ends_with("Names") => several(input, 3, |input| word(input, "All .* a.* a Policy"))?.into(),
            _ if key.ends_with("Seconds") || key.ends_with("Timeout") || key.starts_with("Max") => {
                number(input)?.into()
            }
            _ => word(input, TEXTS)?.into(),
        })
    }
}

/// One of `known`, or any text.
fn word(input: &mut Unstructured<'_>, known: &str) -> Result<String> {
    match known.split_whitespace().nth(input.int_in_range(0..=19)?) {
        Some(word) => Ok(word.to_owned()),
        None => input.arbitrary(),
    }
}

fn number(input: &mut Unstructured<'_>) -> Result<i64> {
    input.choose(&[1, 0, 2, 10, 11, 20, 900, 43_200, 43_201, -1, i64::MAX]).copied()
}

fn several<T>(
    input: &mut Unstructured<'_>,
    most: u8,
    mut make: impl FnMut(&mut Unstructured<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    (0..input.int_in_range(0..=most)?).map(|_| make(input)).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut session, mut input) = (Session::default(), Unstructured::new(bytes));
    for name in &QUEUES[..3] {
        let request = json!({ "QueueName": name, "Attributes": { "FifoQueue": name.ends_with(".fifo").to_string() } });
        session.ask("CreateQueue", request.to_string().as_bytes()).unwrap();
    }
    while !input.is_empty() && session.step(&mut input).is_ok() {}
});
