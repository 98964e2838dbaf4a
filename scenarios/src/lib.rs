//! Scenario files for winddown, and its catalogue of shutdown bugs.
//!
//! Register [`Subjects`] by name, and each file in a folder becomes a test.

#[cfg(feature = "drop-in")]
extern crate winddown_tokio as tokio;

#[cfg(feature = "catalogue")]
pub mod catalogue;
mod find;
mod report;
mod run;
mod set_up;
mod subjects;
mod test_main;

pub use find::find_files;
pub use report::{CaseReport, FileReport};
pub use run::{Runner, shell_word};
pub use set_up::Fakes;
pub use subjects::{Prepared, Subjects};
