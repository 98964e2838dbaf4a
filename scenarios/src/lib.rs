//! Scenario files for winddown, and its catalogue of shutdown bugs.
//!
//! Register [`Subjects`] by name, and each file in a folder becomes a test.

#[cfg(feature = "drop-in")]
extern crate winddown_tokio as tokio;

#[cfg(feature = "catalogue")]
pub mod catalogue;
mod find;
mod flags;
mod report;
mod run;
mod set_up;
mod shell;
mod subjects;
mod test_main;

#[doc(hidden)]
pub use find::find_files;
#[doc(hidden)]
pub use report::{CaseReport, FileReport};
pub use set_up::{Fakes, QueueSetUp};
#[doc(hidden)]
pub use subjects::Prepared;
pub use subjects::Subjects;
#[doc(hidden)]
pub use {run::Runner, shell::shell_word};
