//! The service under a Kubernetes deploy.

use std::time::Duration;

use winddown::broker::{self, Message};
use winddown::http::{Client, Listener};
use winddown::platform::Platform;
use winddown::process::{Action, Behaviour, Ending, Program};
use winddown::{Queue, Resource, Window, Work};

use super::ports::{Database, Jobs};

const SECOND: Duration = Duration::from_secs(1);

/// The whole service on fakes, each of which brings its own checks.
pub async fn deploy(platform: Platform, recorder: Behaviour) -> (std::io::Result<()>, Ending) {
    let listener = Listener::new("api");
    let balancer = listener.balancer().health_check("/ready", 10 * SECOND, 3);
    balancer.send(Client::slow("POST /orders", Window::millis(1, 10_000)).body("two lamps"));
    balancer.send(Client::streaming("/updates"));

    let queue = Queue::new("jobs").visibility_timeout(120 * SECOND);
    queue.send("ship two lamps");
    let jobs = FakeJobs { client: queue.client(), work: queue.work().takes(SECOND..=60 * SECOND) };
    let pool = Resource::new("pool").close_waits().must_close();
    let recorder = Program::new("recorder", recorder);

    let result = platform.run(super::run(listener, jobs, pool)).await.returned();
    (result, recorder.ending())
}

pub async fn with_a_healthy_recorder(platform: Platform) {
    let flush = [Action::stdout("frame\n".repeat(12_000)), Action::Trailer, Action::Exit(0)];
    let (result, ending) = deploy(platform, Behaviour::new("healthy", [Action::on("q", flush), Action::Ready])).await;
    result.expect("a clean stop");
    assert_eq!(ending, Ending::Stopped);
}

pub async fn with_a_stuck_recorder(platform: Platform) {
    let (result, ending) = deploy(platform, Behaviour::runs_until_signalled()).await;
    result.expect_err("the recording is cut short");
    assert_eq!(ending, Ending::Killed);
}

impl Database for Resource {
    // Reports then name the service's line, and not this one.
    #[track_caller]
    fn execute(&self, statement: &'static str) -> impl Future<Output = ()> + Send {
        self.run(statement)
    }

    #[track_caller]
    fn close(&self) -> impl Future<Output = ()> + Send {
        Resource::close(self)
    }
}

struct FakeJobs {
    client: broker::Client,
    work: Work,
}

impl Jobs for FakeJobs {
    type Job = Message;

    async fn receive(&self) -> Option<Message> {
        self.client.receive().await.unwrap()
    }

    async fn fulfil(&self, job: &Message) -> bool {
        self.work.run(job).await.is_ok()
    }

    async fn delete(&self, job: &Message) {
        self.client.delete(job).await.unwrap();
    }

    async fn release(&self, job: &Message) {
        self.client.release(job).await.unwrap();
    }
}

#[winddown::test]
async fn a_deploy_drops_no_request_and_loses_no_job() {
    with_a_healthy_recorder(Platform::kubernetes()).await;
}

#[winddown::test]
async fn a_stuck_recorder_is_killed_and_reported_in_time() {
    with_a_stuck_recorder(Platform::kubernetes()).await;
}
