//! The rule that a platform brings.

use crate::Rule;

/// The program was still running when its platform's time was up.
pub const SIGKILL: Rule = Rule::new(
    "ended by SIGKILL",
    "The whole stop must fit between the signal and SIGKILL. Wake everything that it waits for, and give the rest one deadline inside that time.",
);
