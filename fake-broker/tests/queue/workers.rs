//! Correct workers of many shapes, none of which may raise an alarm.

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_broker::{Client, Fault, Message, NewMessage, Queue, Receive};
use winddown_harness::{Search, Work, choose, kill, shutdown_requested, stops_within};

use super::secs;

#[derive(Clone)]
struct Worker {
    client: Client,
    work: Work,
    stop: CancellationToken,
    tasks: TaskTracker,
    aborts_receive: bool,
    cancels_work: bool,
    keys_by_body: bool,
}

impl Worker {
    async fn pump(self) {
        while !self.stop.is_cancelled() {
            let reply = tokio::select! {
                biased;
                () = self.stop.cancelled(), if self.aborts_receive => return,
                reply = self.client.receive_with(Receive::up_to(2).wait(secs(20))) => reply,
            };
            for message in reply.unwrap_or_default() {
                self.tasks.spawn(self.clone().handle(message));
            }
        }
    }

    async fn handle(self, message: Message) {
        let job = async {
            if self.keys_by_body { self.work.run(message.body()).await } else { self.work.run(&message).await }
        };
        let heartbeat = async {
            loop {
                sleep(secs(1)).await;
                let _ = self.client.change_visibility(&message, secs(4)).await;
            }
        };
        let outcome = tokio::select! {
            biased;
            () = self.stop.cancelled(), if self.cancels_work => None,
            outcome = job => Some(outcome),
            _ = heartbeat => None,
        };
        for _attempt in 0..3 {
            let call = match outcome {
                Some(Ok(())) => self.client.delete(&message),
                Some(Err(_)) => return,
                None => self.client.release(&message),
            };
            if call.await.is_ok() {
                return;
            }
        }
    }
}

async fn test() {
    let name = choose("queue", ["jobs", "jobs.fifo"]);
    let dead = Queue::new(&format!("dead-{name}"));
    let jobs = Queue::new(name).visibility_timeout(secs(4)).dead_letters(&dead, 3);
    jobs.allow_faults(Fault::ALL);
    for (group, body) in [("a", "first"), ("a", "second"), ("b", "third")] {
        jobs.send(NewMessage::new(body).group(group));
    }
    let [aborts_receive, cancels_work, keys_by_body, is_killed] =
        ["aborts", "cancels", "by_body", "killed"].map(|name| choose(name, [false, true]));
    let start = || {
        let (client, work) = (jobs.client(), jobs.work().takes(secs(0)..=secs(6)).may_fail());
        let (stop, tasks) = (CancellationToken::new(), TaskTracker::new());
        let worker = Worker { client, work, stop, tasks, aborts_receive, cancels_work, keys_by_body };
        for _ in 0..2 {
            worker.tasks.spawn(worker.clone().pump());
        }
        worker
    };

    let mut worker = start();
    shutdown_requested().await;
    if is_killed {
        kill().await;
        worker = start();
        sleep(secs(8)).await;
    }
    worker.stop.cancel();
    worker.tasks.close();
    stops_within(secs(30), worker.tasks.wait()).await;
}

#[test]
fn correct_workers_pass_under_faults_kills_and_short_leases() {
    let summary = Search::new().runs(1500).run(test).unwrap_passed();
    for decision in ["jobs.aborted_receive", "jobs.handled_again", "jobs.work.failed", "jobs.fifo.aborted_receive"] {
        assert!(summary.times_decided(decision) > 0, "no run counted {decision}:\n{summary}");
    }
}
