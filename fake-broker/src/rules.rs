//! The rules that a queue holds a program to. Compare one with a failure's rule.

use winddown_harness::Rule;

/// A message was received and then neither deleted nor released, so it stays hidden until its timeout.
pub const STRANDED: Rule = Rule::new(
    "stranded message",
    "Delete or release every message that a receive returns, and wait for that before the stop returns.",
);

/// The same rule, with advice for the case that the reply never reached the program.
pub(crate) const STRANDED_BY_PENDING_RECEIVE: Rule = Rule::new(
    STRANDED.name(),
    "A pending receive is work in flight. Await it or abort it, and process or release what it returns.",
);

/// The same rule, with advice for the case that the story ends with the message's delivery.
pub(crate) const STRANDED_BEFORE_ITS_WORK: Rule = Rule::new(
    STRANDED.name(),
    "No work had started on it. Look for a message left in a channel, waiting for a permit, or in a task that had not run yet.",
);

/// A message's work finished and the message was not deleted, so the work will be done again.
pub const NOT_ACKNOWLEDGED: Rule = Rule::new(
    "finished but not acknowledged",
    "Stop intake, drain, acknowledge, and only then close or cancel what the acknowledgements need.",
);

/// A message was deleted and its work never finished. No setting allows this.
pub const LOST: Rule = Rule::new(
    "acknowledged but not finished",
    "Delete a message only when its work has succeeded. Release it otherwise.",
);

/// A message's work finished twice, or would have beside another consumer, and no fault or kill explains it.
pub const HANDLED_TWICE: Rule = Rule::new(
    "handled twice",
    "Keep a message hidden for as long as its work runs, through the stop too, and delete it when the work is done.",
);

/// A message has to wait out its visibility timeout, though the test expects prompt redelivery.
pub const SLOW_REDELIVERY: Rule = Rule::new(
    "slow redelivery",
    "Dropping a receive does not stop the broker's side of it. Let it return, and release whatever will not be finished.",
);

/// A receive began after the test had said that none may.
pub const LATE_RECEIVE: Rule =
    Rule::new("receive after stop", "Look at the stop flag just before each receive, after every other wait.");

/// A fault refused a delete or a release, and the program gave up on it, though the test expects retries.
pub const NOT_RETRIED: Rule =
    Rule::new("not retried", "Try a failed delete or release again, during the stop too, and wait for the answer.");
