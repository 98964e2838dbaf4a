//! Tells what the stop request caused from what would have happened anyway, such as a job's own timeout.
//!
//! A failed run is compared with control runs: the same choices and timing, with no stop request until all is idle.

use std::collections::BTreeMap;

use crate::model::{
    ChoiceInfo, Effect, IdleWait, Key, Latency, Plan, Recording, Situation, Status, StepInfo, StepRecord, Strategy,
    Timing,
};

/// A timeout may be jittered, which only several runs can show.
const RUNS: usize = 3;

/// What the program also does with no stop request, if that covers something that the failed `run` put down to one.
pub(super) fn happens_anyway(run: &Recording, mut make: impl FnMut(&Plan) -> Recording) -> Option<Vec<Effect>> {
    let stop = run.stopped_at()?.time;
    let blamed = || run.verdict.effects.iter().filter(|effect| effect.follows_stop);
    let timing =
        |step: &StepRecord| if let Status::Released { at } = step.status { Timing::At(at) } else { Timing::Latest };
    let stop_not_before =
        blamed().filter(|effect| effect.age > 0 || effect.time > stop).map(|effect| effect.time + 1).max()?;
    let retrace = Retrace {
        timings: run.steps[1..].iter().map(|step| (step.info.key, timing(step))).collect(),
        choices: run.choices.iter().map(|made| (made.key, made.taken)).collect(),
    };
    // What the stop has started, such as a flush, may otherwise start much later.
    let idle_wait =
        if blamed().any(|effect| effect.time - effect.age >= stop) { IdleWait::Long } else { IdleWait::Short };
    let plan = Plan { stop_not_before, idle_wait, ..Plan::under(retrace, Vec::new()) };

    let mut own_effects =
        || Vec::from_iter(make(&plan).verdict.effects.into_iter().filter(|effect| !effect.follows_stop));
    let mut own = Some(own_effects()).filter(|own| !own.is_empty())?;
    let others: Vec<Vec<Effect>> = (1..RUNS).map(|_| own_effects()).collect();
    let ages = |effects: &[Effect]| Vec::from_iter(effects.iter().map(|effect| effect.age));
    if !run.profile.repeats || others.iter().any(|other| ages(other) != ages(&own)) {
        own.extend(others.concat());
        own.iter_mut().for_each(|effect| effect.age = effect.age.div_ceil(2));
    }
    blamed().any(|effect| own.iter().any(|own| own.covers(effect))).then_some(own)
}

/// Releases each step when another run did, and chooses as that run did. Any other step is slow.
#[derive(Clone)]
struct Retrace {
    timings: BTreeMap<Key, Timing>,
    choices: BTreeMap<Key, usize>,
}

impl Strategy for Retrace {
    fn timing(&mut self, step: &StepInfo, situation: Situation) -> Timing {
        match self.timings.get(&step.key) {
            _ if step.is_turn => Timing::Prompt,
            Some(Timing::At(time)) => Timing::At((*time).clamp(step.earliest, step.latest)),
            _ => Latency { slow_before: true, slow_after: false }.timing(step, situation),
        }
    }

    fn choose(&mut self, choice: ChoiceInfo) -> usize {
        self.choices.get(&choice.key).copied().filter(|taken| *taken < choice.options).unwrap_or(0)
    }
}
