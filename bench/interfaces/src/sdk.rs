//! The AWS SDK on the fake queue, beside the SDK on an HTTP client with canned answers.

use aws_sdk_sqs::Client;
use aws_sdk_sqs::config::{BehaviorVersion, Builder, Credentials, Region};
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use bench_protocol::interfaces::Timing;
use serde_json::json;
use winddown::Queue;

use crate::measure::{finish, search};

const NOWHERE: &str = "http://sqs.invalid";

async fn worker(sqs: Client, url: String, mut left: usize) {
    while left > 0 {
        let reply = sqs.receive_message().queue_url(&url).wait_time_seconds(20).send().await.unwrap();
        for message in reply.messages.unwrap_or_default() {
            sqs.delete_message().queue_url(&url).set_receipt_handle(message.receipt_handle).send().await.unwrap();
            left -= 1;
        }
    }
}

pub fn drain(messages: usize, bytes: usize) -> Timing {
    let body = "x".repeat(bytes);
    let canned = Canned(json!({ "Messages": [{ "MessageId": "1", "ReceiptHandle": "1", "Body": body }] }).to_string());
    let canned = SharedHttpConnector::new(canned);
    let on_fake = move || {
        let jobs = Queue::new("jobs");
        (0..messages).for_each(|_| jobs.preload(&*body));
        finish(worker(jobs.sqs_client(), jobs.url(), messages))
    };
    search(on_fake, || worker(client_of(canned.clone()), NOWHERE.into(), messages))
}

fn client_of(connector: SharedHttpConnector) -> Client {
    let config = Builder::new()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::from_static("us-east-1"))
        .endpoint_url(NOWHERE)
        .credentials_provider(Credentials::new("dummy", "dummy", None, None, "bench"))
        .http_client(http_client_fn(move |_, _| connector.clone()));
    Client::from_conf(config.build())
}

#[derive(Debug)]
struct Canned(String);

impl HttpConnector for Canned {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let receives = request.headers().get("x-amz-target") == Some("AmazonSQS.ReceiveMessage");
        let body = if receives { &self.0 } else { "{}" };
        HttpConnectorFuture::ready(Ok(HttpResponse::new(200.try_into().unwrap(), body.into())))
    }
}
