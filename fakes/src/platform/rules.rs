//! The rules that a platform brings.

use winddown_harness::Rule;

/// The program was still running when its platform's time was up.
pub const SIGKILL: Rule = Rule::new(
    "ended by SIGKILL",
    "The whole stop must fit between the signal and SIGKILL. Wake everything that it waits for, and give the rest one deadline inside that time.",
);

/// A kind of [`SIGKILL`]: the stop never began.
pub(super) const UNHEARD: Rule = Rule::new(
    SIGKILL.name(),
    "The program never heard the signal. Create its listener first thing in `main`, before any await, and keep that one. `ctrl_c()` listens only for SIGINT, and only once it is polled. In a test it must come from `winddown::signal`.",
);
