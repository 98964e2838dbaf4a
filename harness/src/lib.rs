//! The engine of winddown: runs, search, checks and reports.
//!
//! Tests use it through the `winddown` crate. The harness knows no fake: each is built on [`fake`].
//! Items that these pages hide serve winddown's other packages, and may change in any release.

// `--cfg loom` takes the runtime's hooks out of tokio, which leaves their callers here unused.
#![cfg_attr(loom, allow(unused))]

mod checks;
mod digest;
#[doc(hidden)]
pub mod file;
#[cfg(feature = "tracing")]
pub mod logs;
#[cfg(feature = "loom")]
pub mod loom;
pub mod report;
mod rule;
mod runtime;
mod script;
mod search;
#[cfg(feature = "proptest")]
pub mod strategies;
mod sync;
mod time;
mod world;

#[doc(hidden)]
pub use checks::Expectation;
pub use checks::{
    CloseCheck, InUse, Item, Ledger, Work, WorkFailed, WorkTally, expect_before, expect_never_after, expect_once,
    expect_reached, expect_sequence, mark,
};
#[doc(inline)]
pub use report::{Failure, Outcome, Page, Summary};
pub use rule::{Rule, Violation};
pub use runtime::body::{
    allow_panics, cancel_anywhere, choose, delay, kill, point, run_and_stop, shutdown_requested, stops_within,
};
pub use runtime::by_hand::{PendingStep, Stepper, by_hand};
pub use runtime::holds::allow_task_holds;
pub use runtime::leftovers::expect_no_task_left;
pub use script::{Directive, EventRef, Script};
#[doc(hidden)]
pub use search::{Failures, Overrides, test_command};
pub use search::{Fixture, ParseShardError, Search, Shard, check};
pub use time::Window;
pub use world::StopRequest;

/// What a fake is built from.
pub mod fake {
    pub use crate::checks::{WorkEvent, listed};
    pub use crate::file::duration::parse as parse_duration;
    pub use crate::nearest;
    pub use crate::report::source_line::source_line;
    pub use crate::report::text::Printable;
    #[doc(hidden)]
    pub use crate::runtime::{Entered, OrderedTask};
    pub use crate::sync::Shared;
    pub use crate::time::Brief;
    pub use crate::world::{Actor, InFlight, NewEvent, NewStep, Released, Scheduled, Site, Stage, Step, Turn, World};
    #[doc(hidden)]
    pub use crate::world::{Deadline, Toss};
}

/// What the driver of real programs is built from. See [`Search::drive`].
#[doc(hidden)]
pub mod drive {
    pub use crate::world::{Boundary, Driver, Next, TaskNamer};
}

/// The name among `known` that `typed` most likely stands for, if any is close.
#[doc(hidden)]
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|name| (strsim::normalized_damerau_levenshtein(typed, name), name));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
