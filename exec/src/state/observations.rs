//! What the runs of one search have shown between them.

use std::collections::BTreeSet;

use hyper::StatusCode;
use winddown_harness::Rule;

use super::answer::{Answer, Reference};

#[derive(Default)]
pub struct Observations {
    /// The strongest of any run. `None` if no signal has reached the program.
    pub reaction: Option<Reaction>,
    /// The last line of a run in which the program ended by itself, with status 0.
    pub last_line: Option<String>,
    /// Those of the answers to `--request`, but for refusals during a stop.
    pub statuses: BTreeSet<StatusCode>,
    reference: Reference,
    pub needs: BTreeSet<Need>,
    /// The rule that the program broke only beside another copy of itself.
    pub clash: Option<Rule>,
}

impl Observations {
    /// Takes in the answer to request `number` of a run, which came before any signal.
    pub fn answered(&mut self, answer: &Answer, number: u64) -> StatusCode {
        if number == 1 && answer.status.is_server_error() {
            self.needs.insert(Need::WarmUp);
        }
        self.reference.add(answer);
        self.statuses.insert(answer.status);
        answer.status
    }

    /// Takes in an answer that ended during a stop, or says why it is not whole.
    pub fn answered_in_stop(&mut self, answer: &Answer) -> Result<StatusCode, &'static str> {
        match self.reference.shows_cut(answer) {
            Some(true) => return Err("its body ends with the connection, sooner than it does with no signal"),
            Some(false) => {}
            None => drop(self.needs.insert(Need::Baseline)),
        }
        if answer.status != StatusCode::SERVICE_UNAVAILABLE {
            self.statuses.insert(answer.status);
        }
        Ok(answer.status)
    }
}

/// What a program did about SIGTERM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reaction {
    DiedAtOnce,
    Handled,
}

/// Something slow that a search does without, until a run shows that its verdict depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// A replay has no baseline run to compare its output or its answers with.
    Baseline,
    /// A stop outlasted the grace only if its skipped long polls are counted. The program may have a timer of its
    /// own that the skip got ahead of, so that verdict takes real waiting.
    RealPolls,
    /// The first request failed although the probe gave no reason to wait, so only the request can show readiness.
    WarmUp,
}
