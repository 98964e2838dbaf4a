//! The rules that child processes add.

use winddown_harness::Rule;

/// A child, or a child's child, was running at the exit, and neither the program nor a destructor had sent it SIGKILL.
/// One that refused a signal with `EPERM` is exempt, and so is one that the platform ends with no loss.
pub const LEFT_RUNNING: Rule = Rule::new(
    "child left running",
    "A child outlives its parent. Wait for its exit, and send SIGKILL if that takes too long. To reach its own children, spawn it with `process_group(0)` and signal the group.",
);

/// A signal was sent to the pid of a child that had been reaped.
pub const SIGNAL_AFTER_REAP: Rule = Rule::new(
    "signal to a reaped pid",
    "Once a child is reaped, its pid may belong to a stranger. Ask `child.id()` just before signalling, or let the task that waits send the signal.",
)
.binding_leftovers();

/// A child's exit status was never collected. Only a test that asks for this is held to it.
pub const NOT_REAPED: Rule = Rule::new("child not reaped", "Await `wait()` on every path, after SIGKILL too.");

/// The program's account of how a child ended differs from what happened.
pub const MISREPORTED: Rule = Rule::new(
    "ending misreported",
    "A signal that was sent proves nothing. Judge by the status that `wait()` gives, and by evidence from the child, such as its trailer.",
);
