//! What a search gives back, down to the lines of a story. Each form of output renders these values.

pub(crate) mod destination;
mod failure;
pub(crate) mod html;
mod passing;
mod story;
mod summary;
mod text;

use std::fmt;

pub use failure::{Failure, Recurrence, Saved};
pub use html::Page;
pub use passing::Passing;
pub(crate) use story::story;
pub use story::{Entry, EntryKind};
pub use summary::{Count, Level, Summary};
pub(crate) use text::timeline;

pub use crate::model::Due;
use crate::model::Rule;
pub use crate::model::Worst;

/// The verdict of a search.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(tag = "verdict", rename_all = "snake_case"))]
#[must_use = "a failed search is only a value until it is looked at"]
#[allow(clippy::large_enum_variant, reason = "a search makes one, and users match on its summary")]
pub enum Outcome {
    /// No run broke a rule.
    Passed(Summary),
    /// A run broke a rule, or the search proved nothing.
    Failed(Box<Failure>),
}

impl Outcome {
    /// The failure, if there is one.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Outcome::Passed(_) => None,
            Outcome::Failed(failure) => Some(failure),
        }
    }

    /// The summary of the pass.
    ///
    /// # Panics
    /// With the report, if the search failed.
    #[track_caller]
    pub fn unwrap_passed(self) -> Summary {
        match self {
            Outcome::Passed(summary) => summary,
            Outcome::Failed(failure) => panic!("expected a pass, but the search failed:\n\n{failure}"),
        }
    }

    /// The failure.
    ///
    /// # Panics
    /// With the summary, if the search passed.
    #[track_caller]
    pub fn unwrap_failed(self) -> Failure {
        match self {
            Outcome::Passed(summary) => panic!("expected a failure, but the search {summary}"),
            Outcome::Failed(failure) => *failure,
        }
    }

    /// The failure, for a test that a bug is caught.
    ///
    /// # Panics
    /// Unless the search broke `rule`.
    #[track_caller]
    pub fn unwrap_broken(self, rule: Rule) -> Failure {
        let failure = self.unwrap_failed();
        assert!(failure.rule == rule, "expected \"{rule}\", but the search failed otherwise:\n\n{failure}");
        failure
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Outcome {
        Outcome::Failed(Box::new(failure))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Passed(summary) => summary.fmt(f),
            Outcome::Failed(failure) => failure.fmt(f),
        }
    }
}
