//! A command that is ready to be searched.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use winddown_harness::fake::Shared;

use super::observations::Observations;
use crate::process::Session;
use crate::settings::Subject;

/// What the runs of one command share.
pub struct Exec {
    pub subject: Subject,
    pub session: Session,
    pub lines: Lines,
    /// What the program prints as it stops in the baseline run, with one signal.
    pub baseline_stop: OnceLock<Printed>,
    pub observed: Shared<Observations>,
    /// Held by the run under way, if they go one at a time.
    pub turn: Shared<()>,
}

impl Exec {
    /// Whether runs share something outside winddown, or have shown that they may.
    pub fn goes_one_at_a_time(&self) -> bool {
        let Subject { tcp, setup, verify, .. } = &self.subject;
        !tcp.is_empty() || setup.is_some() || verify.is_some() || self.observed.lock().clash.is_some()
    }
}

/// Texts to look for in the output.
#[derive(Default)]
pub struct Lines {
    /// A line that holds one of these is an event.
    pub patterns: BTreeSet<String>,
    /// A script waits for these before it requests the stop.
    pub awaited: BTreeSet<String>,
}

/// How far some output got.
#[derive(Debug)]
pub struct Printed {
    pub lines: u64,
    /// The last line that is not blank.
    pub last: String,
}
