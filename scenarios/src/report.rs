//! What came of one file.

use std::fmt;
use std::time::Duration;

use winddown_harness::fake::Printable;
use winddown_harness::internal::FileError;
use winddown_harness::{Outcome, Page};

/// What came of one file. Its `Display` tells all that was not as the file expects.
#[derive(Clone, Debug, Default)]
pub struct FileReport {
    /// The file.
    pub path: String,
    /// What it says that it is about.
    pub description: Option<String>,
    /// Its subjects, as far as they ran.
    pub cases: Vec<CaseReport>,
    /// Why the file is no good.
    pub error: Option<FileError>,
    /// Remarks that fail nothing.
    pub notes: Vec<String>,
    /// It falls to another shard, and did not run.
    pub skipped: bool,
}

/// What came of one subject of a file.
#[derive(Clone, Debug)]
pub struct CaseReport {
    /// The subject.
    pub subject: String,
    /// The rule that the file says it must break.
    pub must_break: Option<String>,
    /// The verdict of its search.
    pub outcome: Outcome,
    /// How long that took.
    pub took: Duration,
}

impl CaseReport {
    /// What its pass did not check.
    pub(crate) fn caveats(&self) -> &[String] {
        match &self.outcome {
            Outcome::Passed(summary) => &summary.caveats,
            Outcome::Failed(_) => &[],
        }
    }

    /// Whether it fared as the file says.
    pub fn is_as_expected(&self) -> bool {
        self.outcome.failure().map(|failure| failure.rule.name()) == self.must_break.as_deref()
    }

    /// How it fared, in a few words.
    pub fn gist(&self) -> String {
        let broken = self.outcome.failure().map(|failure| Printable(failure.rule.name()));
        match (broken, self.must_break.as_deref().map(Printable)) {
            (None, None) if self.caveats().is_empty() => "passes".into(),
            (None, None) => format!("passes, but {}", Printable(&self.caveats().join("; "))),
            (None, Some(rule)) => format!("passes, and was meant to break `{rule}`"),
            (Some(broken), None) => format!("breaks `{broken}`"),
            (Some(_), Some(rule)) if self.is_as_expected() => format!("breaks `{rule}`, as expected"),
            (Some(broken), Some(rule)) => format!("breaks `{broken}`, and was meant to break `{rule}`"),
        }
    }
}

impl FileReport {
    /// Whether the file is good, and each subject fared as it says.
    pub fn is_as_expected(&self) -> bool {
        self.error.is_none() && self.cases.iter().all(CaseReport::is_as_expected)
    }

    /// One line on a subject of this file.
    pub fn heading(&self, case: &CaseReport) -> String {
        format!("{}: {} {}", Printable(&self.path), Printable(&case.subject), case.gist())
    }

    /// Adds each of its outcomes to `page`.
    pub fn add_to(&self, page: &mut Page) {
        self.error.iter().for_each(|error| page.add_error(&error.path, &error.to_string()));
        for case in &self.cases {
            page.add(&format!("{}: {}", self.path, case.subject), &case.outcome, case.must_break.as_deref());
        }
    }
}

impl From<FileError> for FileReport {
    fn from(error: FileError) -> FileReport {
        FileReport { path: error.path.clone(), error: Some(error), ..FileReport::default() }
    }
}

impl fmt::Display for FileReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let surprises = self.cases.iter().filter(|case| !case.is_as_expected());
        let parts = surprises.map(|case| format!("== {} ==\n{}", self.heading(case), case.outcome));
        let parts: Vec<String> = parts.chain(self.error.iter().map(|error| format!("error: {error}"))).collect();
        f.write_str(&parts.join("\n\n"))
    }
}
