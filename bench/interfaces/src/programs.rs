//! The real programs for `exec`: this binary, started under another first argument.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

pub const READY: &str = "ready";

pub fn named(name: &str) -> Option<fn(usize)> {
    match name {
        "logger" => Some(logger),
        "consumer" => Some(consumer),
        _ => None,
    }
}

/// Gives a function that waits for SIGTERM.
fn listen() -> impl FnOnce() + Send {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    let mut terminate = runtime.block_on(async { signal(SignalKind::terminate()) }).unwrap();
    move || _ = runtime.block_on(terminate.recv())
}

/// Prints its lines as it starts, and waits.
fn logger(lines: usize) {
    let terminated = listen();
    (0..lines).for_each(|line| println!("INFO loaded entry {line} of {lines} from the cache"));
    println!("{READY}");
    terminated();
}

/// Receives and deletes messages from the queue that `exec` names, until SIGTERM. With none it only starts.
fn consumer(_: usize) {
    let (terminated, stop) = (listen(), Arc::new(AtomicBool::new(false)));
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    println!("{READY}");
    let (Ok(endpoint), Ok(url)) = (std::env::var("AWS_ENDPOINT_URL_SQS"), std::env::var("QUEUE_URL")) else {
        return;
    };
    let stopping = stop.clone();
    std::thread::spawn(move || {
        terminated();
        stopping.store(true, Relaxed);
    });
    let call = |operation: &str, input: Value| -> Value {
        let request = agent.post(&endpoint).header("x-amz-target", format!("AmazonSQS.{operation}"));
        let mut response = request.content_type("application/x-amz-json-1.0").send(input.to_string()).unwrap();
        serde_json::from_reader(response.body_mut().as_reader()).unwrap()
    };
    while !stop.load(Relaxed) {
        let reply = call("ReceiveMessage", json!({ "QueueUrl": url, "WaitTimeSeconds": 5 }));
        for message in reply["Messages"].as_array().into_iter().flatten() {
            call("DeleteMessage", json!({ "QueueUrl": url, "ReceiptHandle": message["ReceiptHandle"] }));
        }
    }
}
