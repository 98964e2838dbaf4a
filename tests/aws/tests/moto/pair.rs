//! Our SQS and moto side by side, on one clock.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};
use winddown::broker::internal::{self, Broker};
use winddown::broker::sqs;

/// Our broker's time zero as Unix time, so that timestamps can be compared too.
const EPOCH_MS: u128 = 1_893_456_000_000;

/// The handles and ids that a server made up, and the stand-ins that requests and comparisons use.
#[derive(Default)]
struct Aliases {
    real: HashMap<String, String>,
    alias: HashMap<String, String>,
}

impl Aliases {
    fn hide(&mut self, value: &mut Value) {
        walk(value, &mut |key, field| {
            if let ("ReceiptHandle" | "MessageId", Value::String(real)) = (key, field) {
                let next = format!("{key}-{}", self.alias.len());
                let alias = self.alias.entry(real.clone()).or_insert(next).clone();
                self.real.insert(alias.clone(), std::mem::replace(real, alias));
            }
        });
    }

    fn reveal(&self, value: &Value) -> String {
        let mut value = value.clone();
        walk(&mut value, &mut |key, field| {
            if let ("ReceiptHandle", Some(real)) = (key, field.as_str().and_then(|alias| self.real.get(alias))) {
                *field = real.as_str().into();
            }
        });
        value.to_string()
    }
}

fn walk(value: &mut Value, visit: &mut impl FnMut(&str, &mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| walk(item, visit)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| {
            visit(key, field);
            walk(field, visit);
        }),
        _ => {}
    }
}

fn strip(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(strip),
        Value::Object(fields) => fields.retain(|key, field| {
            strip(field);
            !["Message", "SenderId", "SequenceNumber", "DeadLetterQueueSourceArn"].contains(&key.as_str())
                && *field != json!([])
        }),
        _ => {}
    }
}

/// Reduces a reply to what can be compared: no wording, host, sender, sequence number or empty list.
fn essence(error_header: Option<&str>, body: &[u8], aliases: &mut Aliases) -> Value {
    if let Some(code) = error_header {
        return json!({ "Error": code });
    }
    let mut value: Value = serde_json::from_slice(body).unwrap_or(json!({}));
    if let Some(url) = value.get_mut("QueueUrl") {
        *url = url.as_str().unwrap().rsplit('/').next().into();
    }
    strip(&mut value);
    aliases.hide(&mut value);
    value
}

pub struct Pair {
    pub now: Duration,
    pub history: Vec<String>,
    broker: Broker,
    endpoint: String,
    agent: ureq::Agent,
    our_aliases: Aliases,
    moto_aliases: Aliases,
}

impl Pair {
    pub fn new() -> Self {
        let endpoint = std::env::var("MOTO_URL").expect("MOTO_URL holds the address that serve_moto.py prints");
        assert!(endpoint.starts_with("http://127.0.0.1:"), "MOTO_URL must be on loopback");
        Self {
            now: Duration::ZERO,
            history: Vec::new(),
            broker: Broker::default(),
            endpoint,
            agent: ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into(),
            our_aliases: Aliases::default(),
            moto_aliases: Aliases::default(),
        }
    }

    /// Our answer and moto's.
    pub fn ask(&mut self, operation: &str, request: Value) -> (Value, Value) {
        // No two calls are a whole number of seconds apart: which side of a tie wins is not defined.
        self.now += Duration::from_millis(1);
        self.history.push(format!("{:?} {operation} {:.400}", self.now, request.to_string()));
        let target = format!("AmazonSQS.{operation}");

        let reply = internal::answer(&mut self.broker, self.now, &target, self.our_aliases.reveal(&request).as_bytes());
        let error = reply.headers.iter().find(|(name, _)| *name == "x-amzn-query-error");
        let ours = essence(error.map(|(_, code)| code.as_str()), &reply.body, &mut self.our_aliases);

        let mut reply = (self.agent.post(&self.endpoint))
            .header("content-type", "application/x-amz-json-1.0")
            .header("x-amz-target", target)
            .header("x-clock-ms", (EPOCH_MS + self.now.as_millis()).to_string())
            .send(self.moto_aliases.reveal(&request))
            .expect("moto answers");
        let body = reply.body_mut().read_to_vec().unwrap();
        let error = reply.headers().get("x-amzn-query-error").map(|code| code.to_str().unwrap());
        assert_eq!(error.is_none(), reply.status() == 200, "moto broke on {operation} {request}");
        (ours, essence(error, &body, &mut self.moto_aliases))
    }

    /// The answer, which both must give.
    #[track_caller]
    pub fn agree(&mut self, operation: &str, request: Value) -> Value {
        let (ours, moto) = self.ask(operation, request);
        assert!(ours == moto, "{}\nours: {ours}\nmoto: {moto}", self.history.join("\n"));
        ours
    }

    /// Creates a queue under a name that moto has not seen, and returns the name and a URL for both.
    pub fn create(&mut self, stem: &str, attributes: Value) -> (String, String) {
        let suffix = if attributes["FifoQueue"] == "true" { ".fifo" } else { "" };
        let name = format!("{stem}-{}{suffix}", std::process::id());
        let reply = self.agree("CreateQueue", json!({ "QueueName": name, "Attributes": attributes }));
        assert_eq!(reply["QueueUrl"], name);
        let url = sqs::queue_url(&self.endpoint, &name);
        (name, url)
    }
}
