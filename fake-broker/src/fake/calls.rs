//! Every call but a receive: a request step, at which it takes effect, and a reply step.

use tokio::sync::oneshot;
use tokio::task::unconstrained;
use winddown_harness::fake::{Actor, Site};

use super::faults::SearchedChoices;
use super::{Fake, REPLY, REQUEST, State, act, outlives_client};
use crate::model::{Call, Change, Error, Operation, Predictable, QueueId, Receipt};

/// The names of an operation's first event, its request step and its reply step.
fn names(operation: Operation) -> [&'static str; 3] {
    match operation {
        Operation::Receive => ["receive", "request", "reply"],
        Operation::Send => ["send", "send.request", "send.reply"],
        Operation::Delete => ["delete", "delete.request", "delete.reply"],
        Operation::Release => ["release", "release.request", "release.reply"],
        Operation::ChangeVisibility => ["extend", "extend.request", "extend.reply"],
        Operation::Manage => ["manage", "manage.request", "manage.reply"],
    }
}

fn describe<T>(call: &Call<T>, queue: &str) -> String {
    let messages =
        || call.receipts.iter().map(|receipt| format!("#{}", receipt.message.number)).collect::<Vec<_>>().join(", ");
    match call.operation {
        Operation::Delete => format!("starts to delete {queue} {}", messages()),
        Operation::Release => format!("starts to release {queue} {}", messages()),
        Operation::ChangeVisibility => format!("starts to change the visibility of {queue} {}", messages()),
        Operation::Send => format!("starts a send to {queue}"),
        Operation::Receive | Operation::Manage => format!("starts a call to {queue}"),
    }
}

/// Tells of a call that the client drops before its reply.
struct Unanswered<'a> {
    actor: &'a Actor,
    name: &'static str,
    site: Option<Site>,
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        if self.actor.world().is_live() {
            act(self.actor.event("drop"), self.site, || format!("drops its {} call", self.name));
        }
    }
}

pub(crate) async fn round_trip<T: Send + 'static>(fake: Fake, call: Call<T>, site: Option<Site>) -> Result<T, Error> {
    let [name, request, reply] = names(call.operation);
    let (actor, reply_time) = match call.queue {
        Some(queue) => {
            let tracked = &fake.state.lock().queues[queue.0];
            (tracked.actor.clone(), tracked.reply_time)
        }
        None => (fake.world.actor("sqs"), REPLY),
    };
    let item = call.receipts.first().map(|receipt| receipt.message.number);
    let event = actor.event(name);
    act(if let Some(item) = item { event.item(item) } else { event }, site, || describe(&call, actor.name()));
    let _in_flight = actor.in_flight(name, site);

    let (sender, receiver) = oneshot::channel();
    let (client, epoch) = (actor.clone(), fake.world.epoch());
    let unanswered = Unanswered { actor: &client, name, site };
    client.step(request, REQUEST).then_unnoticed(move |_| {
        let gone = sender.is_closed() || fake.world.epoch() != epoch;
        if gone && !outlives_client(&actor) {
            return;
        }
        let result = fake.state.lock().apply(&fake, call);
        if gone {
            return;
        }
        let step = actor.step(reply, reply_time);
        let step = if let (Some(item), Err(_)) = (item, &result) { step.item(item) } else { step };
        step.then(move |step| {
            if let Err(error) = &result {
                step.say(|| format!("the {name} fails with {error}"));
            }
            let _ = sender.send(result);
        });
    });
    // A reply takes nothing from the task's budget, and a killed program gets none.
    let Ok(result) = unconstrained(receiver).await else { return std::future::pending().await };
    std::mem::forget(unanswered);
    result
}

impl State {
    fn apply<T>(&mut self, fake: &Fake, call: Call<T>) -> Result<T, Error> {
        let result = match call.queue {
            Some(queue) => self.apply_with_faults(fake, queue, call),
            None => (call.run)(&mut self.broker, fake.world.now(), &mut Predictable),
        };
        self.apply_changes(fake);
        result
    }

    fn apply_with_faults<T>(&mut self, fake: &Fake, queue: QueueId, call: Call<T>) -> Result<T, Error> {
        let Call { operation, receipts, run, .. } = call;
        let tracked = &mut self.queues[queue.0];
        let own = |receipt: &&Receipt| receipt.message.queue == queue;
        if let Some(error) = tracked.faults.refusal(&tracked.actor, operation) {
            receipts.iter().filter(own).for_each(|receipt| tracked.ledger.excuse(*receipt, operation));
            return Err(error);
        }
        let mut choices =
            SearchedChoices { actor: &tracked.actor, faults: &mut tracked.faults, operation, failed: Vec::new() };
        let result = run(&mut self.broker, fake.world.now(), &mut choices);
        choices.failed.iter().filter(own).for_each(|receipt| tracked.ledger.excuse(*receipt, operation));
        if operation == Operation::Release {
            // A release that comes too late to be accepted still shows that the program gave the message up.
            receipts.iter().filter(own).for_each(|receipt| tracked.ledger.released(*receipt));
        }
        let lost = tracked.faults.lost_reply(&tracked.actor, operation);
        if lost.is_some() {
            receipts.iter().filter(own).for_each(|receipt| tracked.ledger.may_be_retried(*receipt));
        }
        for change in self.broker.changes() {
            if let Change::Arrived(_, body) = change {
                self.queues.iter_mut().any(|tracked| tracked.ledger.forward(body));
            }
        }
        lost.map_or(result, Err)
    }
}
