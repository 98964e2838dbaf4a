//! What runs find out that bears on a whole search.

use std::time::Duration;

use super::{Kind, Violation};

#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Findings {
    pub(crate) goals: Vec<Goal>,
    /// Remarks on what a pass did not check.
    pub(crate) caveats: Vec<String>,
    /// By name.
    pub(crate) worst: Vec<Worst>,
}

/// An event that some run must reach.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Goal {
    pub(crate) kind: Kind,
    #[cfg_attr(feature = "serde", serde(with = "super::wire::violations::one"))]
    pub(crate) otherwise: Violation,
}

/// The longest that something took in any run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Worst {
    /// What was measured, such as `stop on kubernetes`.
    pub name: String,
    /// How long it took.
    #[cfg_attr(feature = "serde", serde(rename = "time_ms", with = "super::wire::millis"))]
    pub time: Duration,
    /// The words that follow the time, such as `of 30s: preStop 5s, job 1s`.
    pub detail: String,
}

impl Findings {
    pub(crate) fn is_empty(&self) -> bool {
        self.goals.is_empty() && self.caveats.is_empty() && self.worst.is_empty()
    }

    pub(crate) fn has_goal(&self, kind: Kind) -> bool {
        self.goals.iter().any(|goal| goal.kind == kind)
    }

    pub(crate) fn has_caveat(&self, caveat: &str) -> bool {
        self.caveats.iter().any(|known| known == caveat)
    }

    pub(crate) fn has_as_bad(&self, name: &str, time: Duration) -> bool {
        self.worst.iter().any(|case| case.name == name && case.time >= time)
    }

    /// Adds what is new in `other`, whose kinds must be of the same names.
    pub(crate) fn merge(&mut self, other: Findings) {
        for goal in other.goals {
            if !self.has_goal(goal.kind) {
                self.goals.push(goal);
            }
        }
        for caveat in other.caveats {
            if !self.has_caveat(&caveat) {
                self.caveats.push(caveat);
            }
        }
        for case in other.worst {
            match self.worst.binary_search_by(|known| known.name.cmp(&case.name)) {
                Ok(index) if self.worst[index].time < case.time => self.worst[index] = case,
                Ok(_) => {}
                Err(index) => self.worst.insert(index, case),
            }
        }
    }
}
