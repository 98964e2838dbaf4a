//! The SQS JSON protocol, without a transport: a target and a body in, a [`Response`] out.

mod attributes;
mod batches;
mod messages;
mod queues;
mod receive;
mod request;
mod response;
pub(crate) mod serve;
mod stamps;

// The names that the files of this module share.
use std::collections::BTreeMap;
use std::time::Duration;

use md5::{Digest, Md5};
use request::{Request, required, seconds};
pub use response::Response;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::limits::invalid;
use crate::model::{Broker, Call, Error, ErrorKind, MessageId, Operation, QueueId, Receive, Settings};

/// Where queue URLs point unless a server gives its own address. The name can never resolve.
pub const ENDPOINT: &str = "http://sqs.winddown.invalid";
/// The region in every ARN.
pub(crate) const REGION: &str = "us-east-1";
const ACCOUNT: &str = "123456789012";
/// The Unix time at which a simulated broker's clock reads zero: the start of 2030.
pub(crate) const EPOCH: Duration = Duration::from_secs(1_893_456_000);

/// The URL of a queue. Requests are routed by its last segment alone.
pub fn queue_url(endpoint: &str, name: &str) -> String {
    format!("{}/{ACCOUNT}/{name}", endpoint.trim_end_matches('/'))
}

fn queue_arn(name: &str) -> String {
    format!("arn:aws:sqs:{REGION}:{ACCOUNT}:{name}")
}
