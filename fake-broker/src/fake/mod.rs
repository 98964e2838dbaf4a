//! The model inside a run: requests and replies become steps, and changes become events and ledger entries.

mod arrivals;
mod calls;
mod faults;
mod judge;
mod ledger;
mod polls;
mod receiving;
mod tracked;

use std::time::SystemTime;

pub(crate) use calls::round_trip;
pub use faults::Fault;
pub(crate) use receiving::Receiving;
pub(crate) use tracked::Redelivery;
use tracked::TrackedQueue;
use winddown_harness::Window;
use winddown_harness::fake::{Actor, Brief, NewEvent, Shared, Site, Stage, World};

use crate::model::{Broker, Change, MessageId, QueueId};

/// The way to the broker. With [`REPLY`] a round trip takes from 1 to 30 ms.
const REQUEST: Window = Window::millis(0, 10);
const REPLY: Window = Window::millis(1, 20);

/// The one broker of a run, which all of its queues and clients share.
#[derive(Clone)]
pub(crate) struct Fake {
    pub world: World,
    pub state: Shared<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub broker: Broker,
    /// By [`QueueId`].
    queues: Vec<TrackedQueue>,
}

/// Makes the run's broker one for clients outside the process. They see timestamps from `start` on and message ids
/// that no other run has, and their handlers cannot be given a queue's `work()`.
pub fn serve_externally(world: &World, start: SystemTime) {
    Fake::of(world).state.lock().broker.external_epoch = start.duration_since(SystemTime::UNIX_EPOCH).ok();
}

impl Fake {
    pub fn of(world: &World) -> Fake {
        world.shared(|| {
            let fake = Fake { world: world.clone(), state: Shared::default() };
            let (settled, killed) = (fake.clone(), fake.clone());
            world.on(Stage::Settled, move || settled.state.lock().judge(&settled));
            world.on(Stage::Kill, move || killed.state.lock().kill());
            fake
        })
    }
}

impl State {
    pub fn tracked(&mut self, queue: QueueId) -> &mut TrackedQueue {
        &mut self.queues[queue.0]
    }

    /// Follows up an operation on the model: records what it changed, and serves the polls that it lets through.
    pub fn apply_changes(&mut self, fake: &Fake) {
        while self.queues.len() < self.broker.created() {
            let name = self.broker.name(QueueId(self.queues.len()));
            self.queues.push(TrackedQueue::new(fake.world.actor(name)));
        }
        let mut touched = Vec::new();
        for change in self.broker.take_changes() {
            let queue = change.message().queue;
            self.queues[queue.0].note(change);
            if !touched.contains(&queue) {
                touched.push(queue);
            }
        }
        for queue in touched {
            self.serve_polls(fake, queue);
        }
    }
}

impl TrackedQueue {
    fn note(&mut self, change: Change) {
        let MessageId { number, .. } = change.message();
        let tell = |name, text: &dyn Fn() -> String| self.actor.event(name).item(number).say(text);
        match &change {
            Change::Arrived(_, body) => tell("enqueue", &|| format!("#{number} arrives: {}", excerpt(body))),
            // The receive tells this, as it knows who will get the reply.
            Change::Hidden(..) => {}
            Change::Retimed { timeout, .. } if timeout.is_zero() => {
                tell("released", &|| format!("makes #{number} visible again"))
            }
            Change::Retimed { timeout, .. } => {
                tell("extended", &|| format!("hides #{number} for {} from now", Brief(*timeout)))
            }
            Change::TimedOut(_) => tell("expired", &|| format!("#{number} is visible again: its timeout has run out")),
            Change::Acknowledged { survives: false, .. } => tell("deleted", &|| format!("removes #{number}")),
            Change::Acknowledged { survives: true, .. } => {
                self.actor.count("duplicate");
                tell("deleted", &|| format!("accepts the delete, yet a copy of #{number} lives on"));
            }
            Change::DeadLettered(_) => tell("dead_letter", &|| format!("moves #{number} to the dead-letter queue")),
            Change::Discarded(_) => tell("discarded", &|| format!("discards #{number}")),
        }
        self.ledger.note(change, self.actor.world().now());
    }
}

/// Records an act of the program. Over the wire there is no source line, and so no task to name.
fn act(event: NewEvent<'_>, site: Option<Site>, text: impl FnOnce() -> String) {
    match site {
        Some(site) => event.at(site).say(text),
        None => event.say(|| format!("a client {}", text())),
    }
}

/// Whether the broker's side of a call goes on although its client has gone.
fn outlives_client(actor: &Actor) -> bool {
    actor.choose("outlives_client", 2) == 1
}

fn excerpt(body: &str) -> String {
    match body.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &body[..end]),
        None => format!("{body:?}"),
    }
}
