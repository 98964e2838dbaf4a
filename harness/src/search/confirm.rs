//! The one policy for believing a failure, whatever found it.
//!
//! A failure that was seen is reported. Reruns only give it words, and say how often it recurs. The one exception is
//! lateness that a busy machine explains in every run that has it, when some rerun is on time.

use super::proposers::{OnFailure, Trial};
use super::runner::Runner;
use super::verdict::Counterexample;
use crate::model::{Deviations, IdleWait, Latency, Millis, Plan, Recording, Rule, lock};
use crate::report::Recurrence;

/// The work that confirming and shrinking one failure may take.
const MOST_WORK: u64 = 150_000;
/// A run that lost less than this, or less than a hundredth of its stop, had the machine to itself.
const NEGLIGIBLE_LOSS: Millis = 5;

/// How simple a failing run is. Smaller is simpler.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Size {
    /// Beside the stop request. A release counts twice.
    deviations: usize,
    pub(super) events: usize,
    time: Millis,
}

/// How a rerun compares with the simplest failing run so far.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rerun {
    DidNotFail,
    NoSimpler,
    Simpler,
}

/// A failure under investigation, and the simplest run so far that shows it.
pub(super) struct Investigation {
    best: Counterexample,
    has_text: bool,
    pub(super) deviations: Deviations,
    pub(super) size: Size,
    /// When the first failing run ended.
    pub(super) length: Millis,
    pub(super) recurrence: Recurrence,
    /// Every rerun told the very same story.
    pub(super) is_steady: bool,
    /// The machine's load explains every failing run so far.
    is_excused: bool,
    wants_reruns: bool,
    /// What a rerun follows, if not the deviations.
    own_plan: Option<Plan>,
    idle_wait: IdleWait,
    /// A rerun must not be stopped as idle before the failing run was.
    stop_not_before: Millis,
    last_work: u64,
}

impl Investigation {
    pub(super) fn open(runner: &Runner<'_>, trial: &Trial, run: &Recording, reaction: OnFailure) -> Investigation {
        let (deviations, is_excused) = (run.deviations(), load_explains(run));
        // These say that the test is wrong, and nothing of an ordering.
        let is_tests_fault =
            run.broken() == Some(Rule::MISUSE) || (run.broken() == Some(Rule::VACUOUS) && trial.number == 1);
        let case = Investigation {
            best: Counterexample::of(run, trial.number),
            has_text: run.with_text,
            size: size(run, &deviations),
            deviations,
            length: run.clock.now,
            recurrence: Recurrence { recurred: 0, reruns: 0 },
            is_steady: run.profile.repeats,
            is_excused,
            wants_reruns: is_excused || !run.with_text || (reaction != OnFailure::Report && !is_tests_fault),
            // Where runs do not repeat, the deviations name times that will not come again.
            own_plan: (!run.profile.repeats && reaction != OnFailure::Shrink).then(|| trial.plan.clone()),
            idle_wait: run.idle_wait,
            stop_not_before: run.stopped_at().map_or(run.clock.now, |stop| stop.time) + 1,
            last_work: runner.spent + MOST_WORK,
        };
        *lock(&runner.status.best) = Some(case.best());
        case
    }

    /// Says whether the failure stands.
    pub(super) fn confirm(&mut self, runner: &mut Runner<'_>) -> bool {
        let (plan, story) = (
            self.own_plan.clone().unwrap_or_else(|| self.plan(&self.deviations, Latency::default())),
            self.best.fingerprint,
        );
        while self.wants_reruns {
            let (rerun, run) = self.rerun(runner, &plan);
            // A thread that ends at just the wrong moment goes unnoticed in one run, but not in several. And load that
            // explains one failure does not explain another.
            let is_another = self.is_excused && rerun == Rerun::DidNotFail && run.failed() && !load_explains(&run);
            if is_another || run.broken() == Some(Rule::UNSUPPORTED) {
                self.best = Counterexample::of(&run, self.best.failure.runs);
                return true;
            }
            self.is_excused &= rerun == Rerun::DidNotFail || load_explains(&run);
            self.is_steady &= run.fingerprint() == story;
            self.recurrence.reruns += 1;
            self.recurrence.recurred += (rerun != Rerun::DidNotFail) as u32;
            let Recurrence { recurred, reruns } = self.recurrence;
            let is_settled = reruns >= runner.budget.reruns && recurred > 0;
            self.wants_reruns = !is_settled && reruns < runner.budget.most_reruns && self.may_work(runner);
        }
        !self.is_excused || self.recurrence.recurred == self.recurrence.reruns
    }

    pub(super) fn best(&self) -> Counterexample {
        let mut best = self.best.clone();
        best.failure.recurrence = (!self.is_steady && self.recurrence.reruns > 0).then_some(self.recurrence);
        best
    }

    pub(super) fn may_work(&self, runner: &Runner<'_>) -> bool {
        runner.spent < self.last_work
    }

    pub(super) fn plan(&self, deviations: &Deviations, latency: Latency) -> Plan {
        Plan {
            idle_wait: self.idle_wait,
            stop_not_before: self.stop_not_before,
            ..Plan::under(latency, deviations.ops())
        }
    }

    /// Makes the run, and keeps it if it is the simplest so far to break the rule.
    pub(super) fn rerun(&mut self, runner: &mut Runner<'_>, plan: &Plan) -> (Rerun, Recording) {
        // Words are costly, so a run that can be had again gets them only once it has proved simpler.
        if self.is_steady && self.has_text {
            let run = runner.run(plan);
            match self.compare(&run) {
                Rerun::Simpler => {}
                other => return (other, run),
            }
        }
        let run = runner.run(&Plan { with_text: true, ..plan.clone() });
        let rerun = self.compare(&run);
        if rerun == Rerun::Simpler || (rerun == Rerun::NoSimpler && !self.has_text) {
            (self.best, self.deviations, self.has_text) =
                (Counterexample::of(&run, self.best.failure.runs), run.deviations(), true);
            self.size = size(&run, &self.deviations);
            *lock(&runner.status.best) = Some(self.best());
        }
        (rerun, run)
    }

    fn compare(&self, run: &Recording) -> Rerun {
        match run.broken() == Some(self.best.failure.rule) {
            true if size(run, &run.deviations()) < self.size => Rerun::Simpler,
            true => Rerun::NoSimpler,
            false => Rerun::DidNotFail,
        }
    }
}

fn size(run: &Recording, deviations: &Deviations) -> Size {
    let releases = deviations.releases.len() - deviations.stop().is_some() as usize;
    Size {
        deviations: deviations.choices.len() + deviations.holds.len() + 2 * releases,
        events: run.trace.events.len(),
        time: if run.profile.owns_clock { run.clock.now } else { 0 },
    }
}

/// Whether the run failed only by being late, on a machine that was busy enough to explain it.
fn load_explains(run: &Recording) -> bool {
    let is_late = run.verdict.violations.iter().all(|it| [Rule::OVERRUN, Rule::HANG, Rule::SPIN].contains(&it.rule));
    let waited = run.clock.now - run.stopped_at().map_or(0, |stop| stop.time);
    is_late && run.clock.time_lost >= NEGLIGIBLE_LOSS.max(waited / 100)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Context, Profile, Violation};

    fn explains(rule: Rule, waited: Millis, lost: Millis) -> bool {
        let mut run = Recording::new(Profile::SIMULATED, &Context::default(), &Plan::following(Vec::new()));
        run.verdict.violations.push(Violation::new(rule, ""));
        (run.clock.now, run.clock.time_lost) = (waited, lost);
        load_explains(&run)
    }

    #[test]
    fn load_explains_only_lateness_and_only_if_enough_time_was_lost() {
        assert!(explains(Rule::OVERRUN, 100, 5) && explains(Rule::HANG, 60_000, 600));
        assert!(!explains(Rule::OVERRUN, 100, 4) && !explains(Rule::HANG, 60_000, 599));
        assert!(!explains(Rule::MISMATCH, 100, 5000));
    }
}
