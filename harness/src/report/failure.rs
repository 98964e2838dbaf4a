//! A failure, as a value.

use super::passing::Passing;
use super::story::{Entry, story};
use super::summary::Level;
use crate::model::{Due, Recording, Rule, Script, Violation};

/// A broken rule, the story of the run that broke it, and how to replay that run.
///
/// Its `Display` is the report.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Failure {
    /// The rule that was broken.
    pub rule: Rule,
    /// One line on what broke it.
    pub message: String,
    /// Further lines, such as a diff.
    pub detail: Option<String>,
    /// The number of the item concerned. For a script that was not followed, the index of its line.
    pub item: Option<u64>,
    /// Other rules that the run broke at the same moment.
    pub also: Vec<Violation>,
    /// What else helps to understand it.
    pub notes: Vec<String>,
    /// The timeline, shrunk as far as the search could.
    pub story: Vec<Entry>,
    /// The deadlines of that run.
    pub deadlines: Vec<Due>,
    /// The passing run that is most like it, if that was asked for and there is one.
    pub nearest_pass: Option<Passing>,
    /// How many runs the search had made, the failing one included.
    pub runs: u64,
    /// It came of [`Search::replay`](crate::Search::replay), and no search was made.
    pub replayed: bool,
    /// The run never got to the script's stop request, and was stopped once all was quiet.
    pub off_script: bool,
    /// What the search controlled.
    pub level: Level,
    /// How often the failure came back under the same choices, if it did not always, or in real time.
    pub recurrence: Option<Recurrence>,
    /// The ordering, for `Search::replay`. A failure of the whole search, such as a vacuous one, has none.
    pub script: Option<Script>,
    /// The value of `WINDDOWN_REPLAY` that replays it.
    pub token: Option<String>,
    /// The command that replays it.
    pub replay: Option<String>,
    /// The file that keeps it.
    pub saved: Option<Saved>,
    /// The HTML page that shows it.
    pub page: Option<String>,
}

/// How often a failure recurred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Recurrence {
    /// Reruns that broke the same rule.
    pub recurred: u32,
    /// All reruns.
    pub reruns: u32,
}

/// How a failure stands to the saved ones.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(tag = "state", rename_all = "snake_case"))]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Saved {
    /// The search found it, and it is now in this file.
    Written { path: String },
    /// It is the saved failure in this file, and no search was needed.
    Recurred { path: String },
    /// The ordering in this file can no longer happen.
    Stale { path: String },
    /// The search found it, and this text could not be written to this file.
    Unwritten { path: String, cause: String, text: String },
}

impl Failure {
    /// Fails the test with this report.
    pub(crate) fn raise(&self) -> ! {
        let report = self.to_string();
        eprintln!("\n{report}");
        // No panic hook runs, so no backtrace of the harness buries the replay command.
        std::panic::resume_unwind(Box::new(report))
    }

    /// Of a run that has failed.
    pub(crate) fn of_run(run: &Recording) -> Failure {
        let mut first = run.verdict.violations[0].clone();
        if let Some(more) = run.verdict.postscript.as_ref().map(|write| write()).filter(|more| !more.is_empty()) {
            first.detail = Some(first.detail.map_or(more.clone(), |detail| format!("{detail}\n{more}")));
        }
        let mut also = run.verdict.violations[1..].to_vec();
        also.dedup_by(|a, b| a.message == b.message);
        Failure {
            also,
            notes: run.verdict.notes.clone(),
            story: story(run),
            deadlines: run.annotations.deadlines.clone(),
            off_script: run.stop.is_some() && run.script.owes_stop,
            level: Level::of(&run.profile, run.uses_drop_in),
            script: Some(run.to_script()),
            ..Failure::from(first)
        }
    }

    /// The verdict on a run that belongs to no search. A failure has no script, since none could replay it.
    pub(crate) fn of_standalone(run: &Recording) -> Result<(), Box<Failure>> {
        if run.failed() { Err(Box::new(Failure { script: None, ..Failure::of_run(run) })) } else { Ok(()) }
    }
}

impl From<Violation> for Failure {
    fn from(Violation { rule, message, detail, item }: Violation) -> Failure {
        Failure {
            rule,
            message,
            detail,
            item,
            also: Vec::new(),
            notes: Vec::new(),
            story: Vec::new(),
            deadlines: Vec::new(),
            nearest_pass: None,
            runs: 0,
            replayed: false,
            off_script: false,
            level: Level::default(),
            recurrence: None,
            script: None,
            token: None,
            replay: None,
            saved: None,
            page: None,
        }
    }
}

impl std::error::Error for Failure {}
