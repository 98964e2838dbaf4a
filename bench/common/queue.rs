//! The least queue that shows a late reply, for peers that bring none: one timer per reply.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bench_protocol::Harm;

use crate::sim;
use crate::subjects::parts::{Events, Load, Tally};

struct Broker {
    reply: RangeInclusive<Duration>,
    reply_on_its_way: AtomicBool,
    delivered: Tally,
}

pub struct Queue(Arc<Broker>);

impl Queue {
    pub fn open(load: Load, reply: RangeInclusive<Duration>) -> (Self, Consumer) {
        let broker = Arc::new(Broker { reply, reply_on_its_way: AtomicBool::new(false), delivered: Tally::default() });
        (Self(broker.clone()), Consumer { broker, arrivals: load.events() })
    }

    pub fn assert_nothing_stranded(&self) {
        assert!(!self.0.reply_on_its_way.load(Relaxed), "{}", Harm::LostWork.words());
        self.0.delivered.assert_settled();
    }
}

pub struct Consumer {
    broker: Arc<Broker>,
    arrivals: Events,
}

impl Consumer {
    pub async fn receive(&mut self, wait: Duration) -> Option<Message> {
        sim::timeout(wait, self.arrivals.next()).await?;
        let _reply = Reply::send(&self.broker);
        sim::delay("receive", self.broker.reply.clone()).await;
        self.broker.delivered.accept();
        Some(Message(self.broker.clone()))
    }
}

/// Ends on drop too: a receive that is aborted on purpose accepts redelivery.
struct Reply<'a>(&'a Broker);

impl<'a> Reply<'a> {
    fn send(broker: &'a Broker) -> Self {
        broker.reply_on_its_way.store(true, Relaxed);
        Self(broker)
    }
}

impl Drop for Reply<'_> {
    fn drop(&mut self) {
        self.0.reply_on_its_way.store(false, Relaxed);
    }
}

pub struct Message(Arc<Broker>);

impl Message {
    pub async fn delete(self) {
        sim::delay("delete", self.0.reply.clone()).await;
        self.0.delivered.finish(1);
    }
}
