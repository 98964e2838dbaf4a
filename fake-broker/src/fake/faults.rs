use winddown_harness::fake::Actor;
use winddown_harness::{Rule, Violation};

use crate::model::{Choices, Error, ErrorKind, MessageId, Operation, Receipt};

/// Something that can go wrong between a program and SQS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// A call is refused with [`ErrorKind::RequestThrottled`], and has no effect.
    Throttled,
    /// A call fails with [`ErrorKind::InternalError`], a 500, and has no effect.
    ServerError,
    /// A call takes effect, and its caller gets [`ErrorKind::ConnectionLost`].
    LostReply,
    /// One entry of a batch fails, inside a reply that succeeds.
    FailedEntry,
    /// A standard queue delivers a message again after its delete.
    Duplicate,
    /// A receive gives one message though more are there, or a short poll none.
    ShortReceive,
}

impl Fault {
    /// Every fault.
    pub const ALL: [Fault; 6] =
        [Self::Throttled, Self::ServerError, Self::LostReply, Self::FailedEntry, Self::Duplicate, Self::ShortReceive];

    /// The name of the search's choice, of the event, and of the count in the summary.
    pub fn name(self) -> &'static str {
        match self {
            Self::Throttled => "throttled",
            Self::ServerError => "server_error",
            Self::LostReply => "lost_reply",
            Self::FailedEntry => "failed_entry",
            Self::Duplicate => "duplicate",
            Self::ShortReceive => "short_receive",
        }
    }

    /// Whether this fault can happen to that operation.
    pub fn can_strike(self, operation: Operation) -> bool {
        match self {
            Self::Throttled | Self::ServerError | Self::LostReply => true,
            Self::FailedEntry => !matches!(operation, Operation::Receive | Operation::Manage),
            Self::Duplicate => operation == Operation::Delete,
            Self::ShortReceive => operation == Operation::Receive,
        }
    }
}

/// The search injects no more than this into one queue in one run, so that three attempts always get through.
const MOST_PER_RUN: u32 = 2;

#[derive(Default)]
pub(crate) struct Faults {
    pub allowed: Vec<Fault>,
    planned: Vec<(Operation, Fault)>,
    chosen: u32,
}

impl Faults {
    pub fn plan(&mut self, actor: &Actor, operation: Operation, fault: Fault) {
        let why = || format!("no run made a call to {} that the planned {fault:?} could strike", actor.name());
        actor.require(fault.name(), || Violation::new(Rule::VACUOUS, why()));
        self.planned.push((operation, fault));
    }

    pub(super) fn strikes(&mut self, actor: &Actor, operation: Operation, fault: Fault) -> bool {
        if self.allowed.is_empty() && self.planned.is_empty() {
            return false;
        }
        if let Some(index) = self.planned.iter().position(|planned| *planned == (operation, fault)) {
            self.planned.remove(index);
        } else if self.chosen < MOST_PER_RUN && self.allowed.contains(&fault) && actor.fault(fault.name(), 1) == 1 {
            self.chosen += 1;
        } else {
            return false;
        }
        actor.event(fault.name()).record();
        // A duplicate is counted when the delete leaves it behind, whatever the cause.
        if fault != Fault::Duplicate {
            actor.count(fault.name());
        }
        true
    }

    /// The error of a request that the broker turns away unread.
    pub(super) fn refusal(&mut self, actor: &Actor, operation: Operation) -> Option<Error> {
        if self.strikes(actor, operation, Fault::Throttled) {
            return Some(ErrorKind::RequestThrottled.because("the request was throttled"));
        }
        let fails = self.strikes(actor, operation, Fault::ServerError);
        fails.then(|| ErrorKind::InternalError.because("the broker failed"))
    }

    pub(super) fn lost_reply(&mut self, actor: &Actor, operation: Operation) -> Option<Error> {
        let lost = self.strikes(actor, operation, Fault::LostReply);
        lost.then(|| ErrorKind::ConnectionLost.because("the connection closed before the reply came"))
    }
}

/// Leaves to the search what the model leaves open during one call.
pub(super) struct SearchedChoices<'a> {
    pub actor: &'a Actor,
    pub faults: &'a mut Faults,
    pub operation: Operation,
    pub failed: Vec<Receipt>,
}

impl Choices for SearchedChoices<'_> {
    fn honours_replaced_receipt(&mut self) -> bool {
        self.actor.choose("ignores_old_receipt", 2) == 0
    }

    fn survives_delete(&mut self, _: MessageId) -> bool {
        self.faults.strikes(self.actor, self.operation, Fault::Duplicate)
    }

    fn fails_entry(&mut self, receipt: Option<Receipt>) -> bool {
        let fails = self.faults.strikes(self.actor, self.operation, Fault::FailedEntry);
        if fails {
            self.failed.extend(receipt);
            let event = self.actor.event("entry_fails");
            match receipt.map(|receipt| receipt.message.number) {
                Some(number) => event.item(number).say(|| format!("fails the batch's entry for #{number}")),
                None => event.say(|| "fails an entry of the batch".into()),
            }
        }
        fails
    }
}
