//! A long-poll queue worker: the small, busy and narrow workloads, and `poll-outlives-grace`.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use bench_protocol::Twin;
use tokio::sync::{Semaphore, watch};

use super::parts::{GRACE, Load, ms, up_to};
use crate::queue::{Consumer, Queue};
use crate::sim;

const HANDLERS: u32 = 8;

#[derive(Clone)]
pub struct Story {
    pub load: Load,
    pub reply: RangeInclusive<Duration>,
    pub poll: Duration,
    pub handler: Duration,
    pub grace: Duration,
}

pub const SMALL: Story = Story {
    load: Load { count: 3, within: ms(50) },
    reply: ms(1)..=ms(5),
    poll: ms(500),
    handler: ms(5),
    grace: ms(1_000),
};
pub const NARROW: Story = Story { load: Load { count: 3, within: ms(60_000) }, reply: ms(1)..=ms(1), ..SMALL };
pub const BUSY: Story = Story {
    load: Load { count: 100, within: ms(60_000) },
    poll: ms(20_000),
    handler: ms(2_000),
    grace: GRACE,
    ..SMALL
};
const TIGHT_GRACE: Story = Story { load: NARROW.load, grace: ms(10_000), ..BUSY };

/// What a stop does about the receive that is pending.
#[derive(Clone, Copy, PartialEq)]
enum PendingReceive {
    Ignore,
    Await,
    Abort,
}

pub async fn late_reply(story: Story, twin: Twin) {
    match twin {
        Twin::Buggy => run(story, PendingReceive::Ignore).await,
        Twin::Fixed => run(story, PendingReceive::Await).await,
    }
}

pub async fn poll_outlives_grace(twin: Twin) {
    match twin {
        Twin::Buggy => run(TIGHT_GRACE, PendingReceive::Await).await,
        Twin::Fixed => run(TIGHT_GRACE, PendingReceive::Abort).await,
    }
}

async fn run(story: Story, pending: PendingReceive) {
    let (queue, consumer) = Queue::open(story.load, story.reply.clone());
    let slots = Arc::new(Semaphore::new(HANDLERS as usize));
    let (stop, stopping) = watch::channel(false);
    let pump = sim::spawn(pump(story.clone(), pending, consumer, slots.clone(), stopping));

    sim::stop_requested(story.load).await;
    sim::stops_within(story.grace, async {
        _ = stop.send(true);
        if pending != PendingReceive::Ignore {
            pump.await.unwrap();
        }
        drop(slots.acquire_many(HANDLERS).await);
    })
    .await;
    queue.assert_nothing_stranded();
}

async fn pump(
    story: Story,
    pending: PendingReceive,
    mut consumer: Consumer,
    slots: Arc<Semaphore>,
    mut stopping: watch::Receiver<bool>,
) {
    while !*stopping.borrow() {
        let received = if pending == PendingReceive::Abort {
            tokio::select! {
                received = consumer.receive(story.poll) => received,
                _ = stopping.changed() => break,
            }
        } else {
            consumer.receive(story.poll).await
        };
        if pending == PendingReceive::Ignore && *stopping.borrow() {
            break;
        }
        let Some(message) = received else { continue };
        let slot = slots.clone().acquire_owned().await.unwrap();
        sim::spawn(async move {
            up_to("handler", story.handler).await;
            message.delete().await;
            drop(slot);
        });
    }
}
