//! Tells what the stop request caused from what would have happened anyway, such as a job's own timeout.
//!
//! A failed run is compared with a control run: the same choices and timing, with no stop request.

use std::collections::BTreeMap;

use crate::model::{
    ChoiceInfo, Effect, Key, Plan, Recording, Situation, Status, StepInfo, StepRecord, Strategy, Timing,
};

/// The control run for `run`, if that has failed and a fake has put something down to the stop request.
pub(super) fn plan(run: &Recording) -> Option<Plan> {
    if !run.failed() {
        return None;
    }
    let end = run.verdict.effects.iter().map(|effect| effect.time + Effect::JITTER).max()?;
    let timing =
        |step: &StepRecord| if let Status::Released { at } = step.status { Timing::At(at) } else { Timing::Latest };
    let retrace = Retrace {
        timings: run.steps[1..].iter().map(|step| (step.info.key, timing(step))).collect(),
        choices: run.choices.iter().map(|made| (made.key, made.taken)).collect(),
    };
    Some(Plan { control_until: Some(end), ..Plan::under(retrace, Vec::new()) })
}

/// The effects of `run` that `control` had too.
pub(super) fn shared_effects(run: &Recording, control: &Recording) -> Vec<Effect> {
    let events = control.trace.events.iter();
    let had =
        events.filter_map(|event| Some(Effect { kind: event.key.kind, item: event.details.item?, time: event.time }));
    run.verdict
        .effects
        .iter()
        .copied()
        .filter(|effect| had.clone().any(|had| had.matches(*effect, &run.profile)))
        .collect()
}

/// Releases each step when another run did, and chooses as that run did.
#[derive(Clone)]
struct Retrace {
    timings: BTreeMap<Key, Timing>,
    choices: BTreeMap<Key, usize>,
}

impl Strategy for Retrace {
    fn timing(&mut self, step: &StepInfo, _: Situation) -> Timing {
        match self.timings.get(&step.key).filter(|_| !step.is_turn) {
            Some(Timing::At(time)) => Timing::At((*time).clamp(step.earliest, step.latest)),
            Some(timing) => *timing,
            None => step.baseline_timing(),
        }
    }

    fn choose(&mut self, choice: ChoiceInfo) -> usize {
        self.choices.get(&choice.key).copied().filter(|taken| *taken < choice.options).unwrap_or(0)
    }
}
