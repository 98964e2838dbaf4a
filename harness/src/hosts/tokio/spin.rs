//! Keeps time moving for a program that is never idle.
//!
//! tokio does not advance a paused clock while a task is runnable, so a wait that loops on `yield_now` would
//! freeze it. Yet moving the clock under a long but finite burst of work could fire a timeout falsely.

use crate::model::Millis;

/// How readily the clock is forced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum SpinPolicy {
    /// No run has spun so far, so polls need not be counted. One that does is abandoned, and done again eagerly.
    #[default]
    Unexpected,
    /// Cheap. A failure under it is confirmed carefully before it is believed.
    Eager,
    Careful,
}

impl SpinPolicy {
    /// The polls at one instant that make a spin.
    fn threshold(self) -> u32 {
        match self {
            SpinPolicy::Unexpected => 20_000,
            SpinPolicy::Eager => 200,
            SpinPolicy::Careful => 200_000,
        }
    }

    /// The clock moves by this fraction of the time for which nothing has woken, which bounds how late a timer fires.
    fn precision(self) -> Millis {
        if self == SpinPolicy::Careful { 256 } else { 16 }
    }
}

pub(super) struct Spin {
    pub(super) policy: SpinPolicy,
    /// Polls left before the run counts as spinning.
    allowance: u32,
    /// The longest round of the run queue since the clock was last forced, and before that.
    longest_round: u32,
    longest_before: u32,
    undisturbed: Millis,
    progress: u64,
    pub(super) forced: bool,
}

impl Spin {
    pub(super) fn new(policy: SpinPolicy) -> Spin {
        Spin {
            policy,
            allowance: policy.threshold(),
            longest_round: 0,
            longest_before: 0,
            undisturbed: 0,
            progress: 0,
            forced: false,
        }
    }

    pub(super) fn busy(&mut self) {
        self.allowance = self.allowance.saturating_sub(1);
    }

    pub(super) fn round_ended(&mut self, tasks: u32) {
        if tasks > self.longest_round {
            self.longest_round = tasks;
        }
    }

    /// The tasks came to wait of their own accord.
    pub(super) fn rested(&mut self) {
        self.allowance = self.policy.threshold();
        self.undisturbed = 0;
    }

    pub(super) fn is_spinning(&self) -> bool {
        self.allowance == 0
    }

    /// `progress` changes whenever the run gets somewhere. Says whether it has since the last call.
    pub(super) fn progressed(&mut self, progress: u64) -> bool {
        let progressed = std::mem::replace(&mut self.progress, progress) != progress;
        if progressed {
            self.undisturbed = 0;
            self.allowance = if self.forced { 32 } else { self.policy.threshold() };
        }
        progressed
    }

    /// Gives the tasks time to react to a step.
    pub(super) fn pause(&mut self) {
        self.allowance = 4 * self.longest_round.max(self.longest_before).max(2);
    }

    /// How far to force the clock, at most `limit`.
    pub(super) fn force(&mut self, limit: Millis) -> Millis {
        // A longer round means that a timer woke a task, whose next timer may be near.
        if self.longest_round > self.longest_before {
            self.undisturbed = 0;
        }
        self.pause();
        self.longest_before = std::mem::take(&mut self.longest_round);
        let jump = (self.undisturbed / self.policy.precision()).min(limit).max(1);
        self.undisturbed += jump;
        self.forced = true;
        jump
    }
}
