//! winddown's `Queue`, in the shape that the worker subjects expect.

use std::ops::RangeInclusive;
use std::time::Duration;

use winddown::broker::{self, Client, Receive};

use crate::subjects::parts::Load;

pub struct Queue;

impl Queue {
    pub fn open(load: Load, reply: RangeInclusive<Duration>) -> (Self, Consumer) {
        let jobs = winddown::Queue::new("jobs").reply_time(reply);
        for _ in 0..load.count {
            jobs.send_within(Duration::ZERO..=load.within, "job");
        }
        (Self, Consumer(jobs.client()))
    }

    /// The fake checks this by itself when the test returns.
    pub fn assert_nothing_stranded(&self) {}
}

pub struct Consumer(Client);

impl Consumer {
    pub async fn receive(&mut self, wait: Duration) -> Option<Message> {
        let message = self.0.receive_with(Receive::up_to(1).wait(wait)).await.unwrap().pop()?;
        Some(Message(self.0.clone(), message))
    }
}

pub struct Message(Client, broker::Message);

impl Message {
    pub async fn delete(self) {
        self.0.delete(&self.1).await.unwrap();
        bench_protocol::count_handled(1);
    }
}
