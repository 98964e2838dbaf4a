//! The test body on a real single-threaded tokio runtime.
//!
//! [`TokioHost`] makes a run as one or more attempts. An [`Attempt`] builds the runtime, and `event_loop.rs` shows the
//! world each boundary between two of its polls.

mod alarm;
pub(crate) mod assumptions;
mod attempt;
mod dump;
mod event_loop;
pub(crate) mod fixture;
mod foreign_threads;
mod frames;
pub(crate) mod holds;
#[cfg(tokio_unstable)]
mod hooked;
pub(crate) mod leftovers;
mod load;
pub(crate) mod ordered;
pub(super) mod panics;
pub(crate) mod real_clock;
pub(super) mod sentinel;
mod spin;
mod stuck;
pub(super) mod tasks;
mod test_body;
pub(super) mod thread;
mod waits;

use std::sync::Arc;

pub(crate) use attempt::Attempt;
pub(super) use real_clock::UNPAUSED;
use spin::SpinPolicy;
use test_body::Leftovers;

use super::{Host, Monitor};
use crate::model::{Context, Plan, Profile, Recording};

/// Gives an attempt its test body, and whatever set-up that has.
pub(crate) type RunAttempt = Arc<dyn Fn(&mut Attempt<'_>) -> Recording + Send + Sync>;

pub(crate) struct TokioHost {
    profile: Profile,
    program: RunAttempt,
    monitor: Monitor,
    /// It lasts from run to run, since a program that has spun will again.
    spin: SpinPolicy,
    spin_failure_is_real: bool,
}

/// The default host: a paused clock, which jumps whenever every task waits.
pub(crate) fn paused(program: RunAttempt) -> TokioHost {
    TokioHost::new(Profile::SIMULATED, program)
}

impl TokioHost {
    fn new(profile: Profile, program: RunAttempt) -> TokioHost {
        TokioHost {
            profile,
            program,
            monitor: Monitor::default(),
            spin: SpinPolicy::Unexpected,
            spin_failure_is_real: false,
        }
    }
}

impl Host for TokioHost {
    fn profile(&self) -> Profile {
        self.profile
    }

    /// A run that spins is attempted again, under a policy that suits it.
    fn run(&mut self, context: &Context, plan: &Plan) -> Recording {
        let mut is_confirming = false;
        loop {
            let (profile, monitor, spin, leftovers) = (self.profile, &self.monitor, self.spin, Leftovers::MayRun);
            let mut attempt = Attempt { profile, context, plan, monitor, spin, spun: false, leftovers };
            let run = (self.program)(&mut attempt);
            self.spin = match self.spin {
                SpinPolicy::Unexpected if attempt.spun => SpinPolicy::Eager,
                SpinPolicy::Eager if attempt.spun && run.failed() && !self.spin_failure_is_real => {
                    is_confirming = true;
                    SpinPolicy::Careful
                }
                // The cheaper policy will do for shrinking it.
                SpinPolicy::Careful if is_confirming && run.failed() => {
                    self.spin_failure_is_real = true;
                    SpinPolicy::Eager
                }
                _ => return run,
            };
        }
    }

    fn monitor(&self) -> Option<Monitor> {
        Some(self.monitor.clone())
    }
}
