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

pub use set_up::Fakes;
pub use subjects::Subjects;

/// What winddown's other packages share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::find::find_files;
    pub use crate::report::{CaseReport, FileReport};
    pub use crate::run::Runner;
    pub use crate::set_up::QueueSetUp;
    pub use crate::shell::{set_replay, shell_word};
    pub use crate::subjects::{Prepared, with_commands};
}
