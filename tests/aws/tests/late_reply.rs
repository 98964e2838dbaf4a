//! `late-reply` in a worker written directly on the AWS SDK.

use std::time::Duration;

use aws_sdk_sqs::Client;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown::broker::{Fault, rules};
use winddown::{Queue, Search, Work};

#[derive(Clone)]
struct Worker {
    sqs: Client,
    url: String,
    work: Work,
    stop: CancellationToken,
    tasks: TaskTracker,
}

impl Worker {
    async fn pump(self) {
        while !self.stop.is_cancelled() {
            let receive =
                self.sqs.receive_message().queue_url(&self.url).max_number_of_messages(10).wait_time_seconds(20);
            let Ok(reply) = receive.send().await else { continue };
            for message in reply.messages.unwrap_or_default() {
                let worker = self.clone();
                self.tasks.spawn(async move {
                    if worker.work.run(message.body().unwrap()).await.is_ok() {
                        let delete = worker.sqs.delete_message().queue_url(&worker.url);
                        let _ = delete.set_receipt_handle(message.receipt_handle).send().await;
                    }
                });
            }
        }
    }
}

async fn test(tracks_pump: bool, faults: &[Fault]) {
    let jobs = Queue::new("jobs");
    jobs.allow_faults(faults.iter().copied());
    jobs.send("resize photo");
    let (stop, tasks) = (CancellationToken::new(), TaskTracker::new());
    let pump =
        Worker { sqs: jobs.sqs_client(), url: jobs.url(), work: jobs.work(), stop: stop.clone(), tasks: tasks.clone() }
            .pump();
    drop(if tracks_pump { tasks.spawn(pump) } else { tokio::spawn(pump) });

    winddown::shutdown_requested().await;
    stop.cancel();
    tasks.close();
    // Three attempts at one long poll, and a job.
    winddown::stops_within(Duration::from_secs(65), tasks.wait()).await;
}

#[test]
fn the_untracked_pump_strands_a_message_and_that_replays() {
    let failure = Search::new().run(|| test(false, &[])).unwrap_failed();
    println!("{failure}");
    assert_eq!(
        (failure.rule, &*failure.message),
        (rules::STRANDED, "jobs #1 was received, then neither deleted nor released")
    );
    let replayed = Search::new().replay(failure.script.unwrap()).run(|| test(false, &[])).unwrap_failed();
    assert_eq!(replayed.message, failure.message);
}

#[test]
fn the_tracked_pump_passes() {
    let summary = Search::new().run(|| test(true, &[])).unwrap_passed();
    println!("{summary}");
    assert!(summary.stops_during("jobs.receive") > 0 && summary.stops_during("jobs.work") > 0);
}

#[test]
fn the_tracked_pump_passes_under_faults_and_two_searches_agree() {
    let search = || Search::new().runs(400).run(|| test(true, &Fault::ALL)).unwrap_passed();
    let summary = search();
    assert!(summary.times_decided("jobs.lost_reply") > 0 && summary.times_decided("jobs.throttled") > 0);
    assert_eq!(search().to_string(), summary.to_string());
}
