//! The rules that signals bring.

use winddown_harness::Rule;

/// The program died of a signal for which it had no handler.
pub const UNHANDLED: Rule = Rule::new(
    "unhandled signal",
    "Create the listener first thing in `main`, before any await, and keep it. `ctrl_c()` installs nothing until it is polled. In a test it must come from `winddown::signal`.",
);

/// A signal that must have one owner reached several listeners. See [`expect_one_owner`](super::expect_one_owner).
pub const SEVERAL_OWNERS: Rule = Rule::new(
    "several owners of a signal",
    "Every listener gets its own copy of a signal. Listen in one place, and tell the rest through a token.",
);
