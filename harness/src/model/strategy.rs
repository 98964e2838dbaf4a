//! How a plan fills in what its scripts leave open.

use super::{Digest, Key, Millis, NEVER};

/// When a pending step is released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Timing {
    /// At its earliest time, once every task waits. A task's turn is taken at once.
    Prompt,
    /// At its latest time, after everything else.
    Latest,
    /// At this time, once every task waits.
    At(Millis),
    /// When [`Strategy::pick`] says so, or else at its latest time.
    Picked,
}

/// What a strategy knows about a pending step.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct StepInfo {
    pub(crate) id: u32,
    pub(crate) key: Key,
    /// Of the kind's name. Unlike the kind's number, it does not depend on what runs this worker has made before.
    pub(crate) name: u64,
    pub(crate) earliest: Millis,
    pub(crate) latest: Millis,
    /// The step is a runnable task's turn.
    pub(crate) is_turn: bool,
}

impl StepInfo {
    pub(crate) fn is_optional(&self) -> bool {
        self.latest == NEVER
    }

    /// A plain timer can only change places with what is due at the same instant.
    pub(crate) fn is_timer(&self) -> bool {
        self.earliest == self.latest && !self.is_turn
    }

    pub(crate) fn baseline_timing(&self) -> Timing {
        if self.latest == NEVER { Timing::Latest } else { Timing::Prompt }
    }
}

/// What a strategy knows about a choice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChoiceInfo {
    pub(crate) key: Key,
    /// As [`StepInfo::name`].
    pub(crate) name: u64,
    pub(crate) options: usize,
    /// It should seldom leave option 0.
    pub(crate) is_fault: bool,
}

/// Where in the run a strategy is asked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Situation {
    pub(crate) now: Millis,
    pub(crate) stopped: bool,
    /// Every task waits.
    pub(crate) idle: bool,
    /// This boundary was already offered, before the tasks were known to be idle.
    pub(crate) is_repeat: bool,
}

/// At which boundaries a strategy picks among its [`Timing::Picked`] steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Picks {
    Never,
    WhenIdle,
    /// This is costlier, since every poll must be counted.
    Always,
}

/// One decision of a strategy that enumerates. Option 0 is the baseline's.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Branch {
    pub(crate) taken: usize,
    pub(crate) options: usize,
    /// What was on offer. A rerun that is offered something else has met a coin that is not ours.
    pub(crate) offered: Digest,
}

/// Each run starts from a clone, so a plan can be run again.
pub(crate) trait Strategy: CloneStrategy + Send {
    /// Called for each new step, and again for those still pending at the stop request.
    fn timing(&mut self, step: &StepInfo, situation: Situation) -> Timing;

    fn picks(&self) -> Picks {
        Picks::Never
    }

    /// Called at each boundary while picked steps can happen. Gives an index into `open`.
    fn pick(&mut self, _open: &[StepInfo], _situation: Situation) -> Option<usize> {
        None
    }

    /// Gives one of the options.
    fn choose(&mut self, _choice: ChoiceInfo) -> usize {
        0
    }

    /// The decisions to put in the recording.
    fn branches(&self) -> Vec<Branch> {
        Vec::new()
    }
}

pub(crate) trait CloneStrategy {
    fn boxed(&self) -> Box<dyn Strategy>;
}

impl<S: Strategy + Clone + 'static> CloneStrategy for S {
    fn boxed(&self) -> Box<dyn Strategy> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Strategy> {
    fn clone(&self) -> Self {
        (**self).boxed()
    }
}

/// Every step prompt or every step slow, before the stop request and after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Latency {
    pub(crate) slow_before: bool,
    pub(crate) slow_after: bool,
}

impl Strategy for Latency {
    fn timing(&mut self, step: &StepInfo, situation: Situation) -> Timing {
        let slow = if situation.stopped { self.slow_after } else { self.slow_before };
        if slow && !step.is_timer() { Timing::Latest } else { step.baseline_timing() }
    }
}
