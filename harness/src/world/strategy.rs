//! How a search fills in what the scripts leave open.

use super::names::Key;
use crate::time::{Millis, NEVER};

/// When a pending step is released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    /// At its earliest time, once every task waits. A task's turn is taken at once.
    Prompt,
    /// At its latest time, after everything else.
    Latest,
    /// At this time, once every task waits.
    At(Millis),
    /// When [`Strategy::pick`] says so, or else at its latest time.
    Asked,
}

/// What a strategy knows about a pending step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offer {
    pub(crate) id: u32,
    pub(crate) key: Key,
    /// Of the kind's name. Unlike the kind's number, it does not depend on what runs this worker has made before.
    pub(crate) name: u64,
    pub(crate) earliest: Millis,
    pub(crate) latest: Millis,
    /// The step is a runnable task's turn.
    pub(crate) is_turn: bool,
}

impl Offer {
    pub(crate) fn is_optional(&self) -> bool {
        self.latest == NEVER
    }

    /// A plain timer can only change places with what is due at the same instant.
    pub(crate) fn is_timer(&self) -> bool {
        self.earliest == self.latest && !self.is_turn
    }

    pub(crate) fn calm_timing(&self) -> Timing {
        if self.latest == NEVER { Timing::Latest } else { Timing::Prompt }
    }
}

/// What a strategy knows about a choice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fork {
    pub(crate) key: Key,
    /// As [`Offer::name`].
    pub(crate) name: u64,
    pub(crate) options: usize,
    /// It should seldom leave option 0.
    pub(crate) is_fault: bool,
}

/// Where in the run a strategy is asked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scene {
    pub(crate) now: Millis,
    pub(crate) stopped: bool,
    /// Every task waits.
    pub(crate) idle: bool,
    /// This boundary was already offered, before the tasks were known to be idle.
    pub(crate) is_repeat: bool,
}

/// At which boundaries a strategy picks among its [`Timing::Asked`] steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Asks {
    Never,
    WhenIdle,
    /// This is dearer, since every poll must be counted.
    Always,
}

pub(crate) trait Strategy: Send {
    /// Called for each new step, and again for those still pending at the stop request.
    fn timing(&mut self, step: &Offer, scene: Scene) -> Timing;

    fn asks(&self) -> Asks {
        Asks::Never
    }

    /// Called at each boundary while asked steps can happen. Gives an index into `open`.
    fn pick(&mut self, _open: &[Offer], _scene: Scene) -> Option<usize> {
        None
    }

    /// Gives one of the options.
    fn choose(&mut self, _fork: Fork) -> usize {
        0
    }
}

/// Every step prompt or every step slow, before the stop request and after it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pace {
    pub(crate) slow_before: bool,
    pub(crate) slow_after: bool,
}

impl Strategy for Pace {
    fn timing(&mut self, step: &Offer, scene: Scene) -> Timing {
        let slow = if scene.stopped { self.slow_after } else { self.slow_before };
        if slow && !step.is_timer() { Timing::Latest } else { step.calm_timing() }
    }
}
