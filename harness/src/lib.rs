//! The engine of winddown: runs, search, checks and reports.
//!
//! Tests use it through the `winddown` crate. The harness knows no fake: each is built on [`fake`].

// `--cfg loom` takes the signal API and the runtime's hooks out of tokio, which leaves their callers here unused.
#![cfg_attr(loom, allow(unused))]

// The layers. Each imports only from those above it in this list.
mod model;

mod world;

mod body;
mod checks;
#[cfg(feature = "tracing")]
pub mod logs;

pub mod report;

mod hosts;

mod search;

mod file;

mod builder;

pub use body::{
    allow_panics, cancel_anywhere, choose, delay, kill, point, run_and_stop, shutdown_requested, stops_within,
};
#[cfg(feature = "proptest")]
pub use builder::strategies;
pub use builder::{Fixture, Search, check};
pub use checks::{
    CloseCheck, InUse, Item, Ledger, Work, WorkFailed, WorkTally, expect_before, expect_never_after, expect_once,
    expect_reached, expect_sequence, mark,
};
pub use hosts::by_hand::{PendingStep, Stepper, by_hand};
#[cfg(feature = "loom")]
pub use hosts::loom;
pub use hosts::tokio::holds::allow_task_holds;
pub use hosts::tokio::leftovers::expect_no_task_left;
pub use model::Window;
pub use model::{Directive, EventRef, Script};
pub use model::{Rule, Violation};
#[doc(inline)]
pub use report::{Failure, Outcome, Page, Summary};
pub use search::{ParseShardError, Shard};
pub use world::StopRequest;

/// What a fake is built from.
pub mod fake {
    pub use crate::checks::{ExitStatus, WorkEvent};
    pub use crate::file::duration::parse as parse_duration;
    pub use crate::model::Brief;
    pub use crate::model::Shared;
    pub use crate::model::Site;
    pub use crate::model::{Printable, listed, nearest, source_line};
    pub use crate::world::{
        Actor, Deadline, InFlight, NewEvent, NewStep, Released, Scheduled, Stage, Step, Toss, Turn, World,
    };
}

/// What winddown's own packages share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::builder::{Failures, Overrides, SearchExt, test_command};
    pub use crate::file::{Case, FileError, Scenario, Store, Table, Value};
    pub use crate::hosts::tokio::ordered::OrderedTask;
    pub use crate::hosts::{Host, Monitor};
    pub use crate::model::Expectation;
    pub use crate::model::Recording;
    pub use crate::model::{Context, Plan};
    pub use crate::model::{Cost, Limits, Profile};
    pub use crate::report::destination::{Format, is_scenario_name};
    pub use crate::search::KnownNames;
    pub use crate::world::{Boundary, Driver, HostHooks, Next};
}
