use winddown_harness::Window;
use winddown_harness::fake::Actor;

use super::REPLY;
use super::arrivals::Arrivals;
use super::faults::Faults;
use super::ledger::Ledger;
use super::polls::Polls;

/// How much redelivery a test puts up with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Redelivery {
    Prompt,
    /// Only what the program decided on, or what a fault or a kill caused.
    Deliberate,
    Any,
}

/// What a run keeps for one queue, beside the model.
pub(crate) struct TrackedQueue {
    pub actor: Actor,
    pub reply_time: Window,
    pub redelivery: Redelivery,
    pub receives_forbidden: bool,
    pub must_retry: bool,
    pub faults: Faults,
    pub ledger: Ledger,
    pub(super) arrivals: Arrivals,
    pub(super) polls: Polls,
}

impl TrackedQueue {
    pub(super) fn new(actor: Actor) -> Self {
        Self {
            actor,
            reply_time: REPLY,
            redelivery: Redelivery::Deliberate,
            receives_forbidden: false,
            must_retry: false,
            faults: Faults::default(),
            ledger: Ledger::default(),
            arrivals: Arrivals::default(),
            polls: Polls::default(),
        }
    }
}
