//! The verdicts: on work as it finishes, on a kill, and on what the exit leaves behind.

use winddown_harness::fake::{Brief, WorkEvent};
use winddown_harness::{Item, Rule, Violation};

use super::ledger::{BadKey, Entry, Excuse};
use super::polls::{Consumer, PollState};
use super::tracked::{Redelivery, TrackedQueue};
use super::{Fake, State, outlives_client};
use crate::model::{Message, QueueId};
use crate::rules;

const NEITHER: &str = "was received, then neither deleted nor released";
const BY_ABORTED_RECEIVE: &str = "was taken by an aborted receive, and has to wait out its visibility timeout";

impl State {
    pub(super) fn judge(&mut self, fake: &Fake) {
        // Loss first: it is the worst, and the first violation is the one reported.
        self.judge_loss();
        for index in 0..self.queues.len() {
            let tracked = &self.queues[index];
            for (number, entry) in tracked.ledger.entries() {
                tracked.judge_message(number, entry);
                tracked.judge_lapse(number, entry);
            }
            let could_see_work = self.broker.external_epoch.is_none() && !tracked.ledger.sees_work;
            if could_see_work && tracked.ledger.entries().any(|(_, entry)| entry.was_delivered) {
                let advice = "give its handler the queue's `work()`";
                fake.world.caveat(&format!("lost work was not checked on {}: {advice}", tracked.actor.name()));
            }
            self.judge_polls(fake, QueueId(index));
        }
    }

    pub fn note_work(&mut self, fake: &Fake, queue: QueueId, item: &Item, event: WorkEvent) {
        if event == WorkEvent::Finished {
            // The model ends a timeout only when it is looked at, and it matters whether that was under the work.
            self.broker.advance(fake.world.now(), queue);
            self.apply_changes(fake);
        }
        self.tracked(queue).note_work(item, event);
    }

    pub(super) fn kill(&mut self) {
        self.judge_loss();
        for tracked in &mut self.queues {
            tracked.ledger.kill();
            // A successor has every right to receive.
            tracked.receives_forbidden = false;
            tracked.polls.kill();
        }
    }

    fn judge_loss(&self) {
        for tracked in self.queues.iter().filter(|tracked| tracked.ledger.sees_work) {
            for (number, entry) in tracked.ledger.entries() {
                if entry.acknowledged && entry.gone && entry.finished == 0 && !entry.forwarded {
                    let work = work_state(entry).unwrap_or("never started");
                    tracked.fail(rules::LOST, number, &format!("was deleted, but its work {work}"));
                }
            }
        }
    }

    fn judge_polls(&mut self, fake: &Fake, queue: QueueId) {
        for index in 0..self.tracked(queue).polls.open.len() {
            let tracked = self.tracked(queue);
            let poll = &tracked.polls.open[index];
            let (rule, what) = match poll.consumer {
                Consumer::Listening(_) => (rules::STRANDED_BY_PENDING_RECEIVE, NEITHER),
                Consumer::Aborted if tracked.redelivery == Redelivery::Prompt => {
                    (rules::SLOW_REDELIVERY, BY_ABORTED_RECEIVE)
                }
                Consumer::Aborted | Consumer::Dead => continue,
            };
            let (id, claimed) = (poll.id, poll.claimed().first().map(Message::number));
            if tracked.redelivery == Redelivery::Any {
                claimed.inspect(|_| tracked.actor.count("redelivery"));
            } else if let Some(number) = claimed.or_else(|| self.finish_abandoned_poll(fake, queue, id)) {
                return self.tracked(queue).fail(rule, number, what);
            }
        }
    }

    /// Plays out the rest of a poll that the exit left behind, and gives the message that it takes.
    ///
    /// That it lives on is a choice, so the search comes to a story with an earlier claim first, if there is one.
    fn finish_abandoned_poll(&mut self, fake: &Fake, queue: QueueId, id: u64) -> Option<u64> {
        let now = fake.world.now();
        let poll = self.queues[queue.0].polls.get(id)?;
        let until = match poll.state {
            PollState::Requested => now + self.broker.accept(now, queue, &poll.receive).ok()?,
            PollState::Waiting { until, .. } => until,
            PollState::Replying(_) | PollState::Replied(_) => return None,
        };
        let is_there = self.broker.has_ready(queue) || self.broker.next_timer(queue).is_some_and(|due| due < until);
        let tracked = self.tracked(queue);
        let coming = if is_there { None } else { Some(tracked.arrivals.take_by(until)?) };
        if !outlives_client(&tracked.actor) {
            return None;
        }
        if let Some(message) = coming {
            self.enqueue(fake, queue, message);
        }
        let at = if self.broker.has_ready(queue) { now } else { until };
        Some(self.take_for(fake, queue, id, at).ok()?.first()?.number())
    }
}

impl TrackedQueue {
    fn note_work(&mut self, item: &Item, event: WorkEvent) {
        let (name, misuse) = (self.actor.name(), |message: String| self.actor.fail(Rule::MISUSE, message));
        let (number, entry) = match self.ledger.worked(item, event) {
            Ok(found) => found,
            Err(BadKey::Unknown) => {
                let advice = "key its work by the message, its id or its body";
                return misuse(format!("{name} has delivered no message {item}: {advice}"));
            }
            Err(BadKey::Ambiguous(first, second)) => {
                let advice = "key their work by the message or its id, or send different bodies";
                return misuse(format!("{name} #{first} and #{second} both have the body {item}: {advice}"));
            }
        };
        if event != WorkEvent::Finished || entry.finished < 2 {
            return;
        }
        if entry.may_repeat || self.redelivery == Redelivery::Any {
            self.actor.count("handled_again");
        } else {
            self.fail(rules::HANDLED_TWICE, number, "had its work finished a second time");
        }
    }

    fn judge_message(&self, number: u64, entry: &Entry) {
        let prompt = self.redelivery == Redelivery::Prompt;
        let held = entry.held.is_some();
        let failed = entry.running == 0 && entry.ending == Some(WorkEvent::Failed);
        // Work whose acknowledgement a fault or a kill prevented is owed none until it has finished again.
        let owed = entry.finished > 0 && (!entry.may_repeat || entry.ending == Some(WorkEvent::Finished));
        let (rule, what) = if entry.ignored.is_some() {
            (rules::STRANDED, format!("{NEITHER}, until its visibility timeout ran out"))
        } else if prompt && entry.unseen.is_some() {
            (rules::SLOW_REDELIVERY, BY_ABORTED_RECEIVE.into())
        } else if entry.acknowledged || entry.gone || !(held || owed) {
            return;
        } else if entry.excuse == Some(Excuse::Refused) && self.must_retry {
            (rules::NOT_RETRIED, format!("was left hidden when its {} failed", if owed { "delete" } else { "release" }))
        } else if entry.excuse.is_some() {
            return self.actor.count("redelivery");
        } else if owed {
            (rules::NOT_ACKNOWLEDGED, "was handled, and then not deleted".into())
        } else if entry.deferred || (failed && !prompt) {
            return self.actor.count("retry");
        } else if failed {
            (rules::SLOW_REDELIVERY, "was not released when its work failed".into())
        } else if self.ledger.sees_work && entry.awaits_work && entry.running == 0 {
            (rules::STRANDED_BEFORE_ITS_WORK, NEITHER.into())
        } else {
            (rules::STRANDED, work_state(entry).map_or(NEITHER.into(), |work| format!("{NEITHER}; its work {work}")))
        };
        match self.redelivery {
            Redelivery::Any => self.actor.count("redelivery"),
            _ => self.fail(rule, number, &what),
        }
    }

    /// A test with one consumer has nobody to take the message that a heartbeat let go. Production has.
    fn judge_lapse(&self, number: u64, entry: &Entry) {
        let Some(lapsed) = entry.lapsed.filter(|_| entry.ending == Some(WorkEvent::Finished)) else { return };
        if entry.renewed && self.redelivery != Redelivery::Any {
            let what = format!("stopped being renewed and was visible from {}, while its work ran", Brief(lapsed));
            self.fail(rules::HANDLED_TWICE, number, &format!("{what}, so another consumer would run it too"));
        } else {
            self.actor.count("outlasted_timeout");
        }
    }

    fn fail(&self, rule: Rule, number: u64, what: &str) {
        let message = format!("{} #{number} {what}", self.actor.name());
        self.actor.world().fail(Violation::new(rule, message).about(number));
    }
}

fn work_state(entry: &Entry) -> Option<&'static str> {
    match entry.ending {
        _ if entry.running > 0 => Some("was still running"),
        Some(WorkEvent::Cancelled) => Some("was cancelled"),
        Some(WorkEvent::Failed) => Some("failed"),
        _ => None,
    }
}
