//! Starts real processes, watches them, and leaves none behind.
//!
//! Clean-up is the job of helper processes, so that it happens even when winddown is sent SIGKILL:
//! a supervisor for each command kills what the command started, and a cleaner removes the files.

mod environment;
pub mod helper;
mod roles;
mod session;
pub mod stand_in;
mod supervised;
mod supervisor;

pub use environment::Environment;
pub use roles::Helper;
pub use session::Session;
pub use supervised::Supervised;
pub use supervisor::{Ending, Notice};
