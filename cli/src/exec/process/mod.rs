//! Starts real processes, watches them, and leaves none behind.
//!
//! Clean-up is the job of helper processes, so that it happens even when winddown is sent SIGKILL:
//! a keeper for each command kills what the command started, and a janitor removes the files.

mod child;
pub(super) mod janitor;
pub(super) mod keeper;
mod session;

pub(super) use child::Kept;
pub(super) use keeper::{Ending, Notice};
pub(super) use session::Session;
pub(super) use winddown_os::tree::{Delays, Disposition};
