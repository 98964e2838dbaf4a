//! Every way in which a run departs from the baseline, in which each step is prompt and each choice takes option 0.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use super::{Directive, Key, Kind, Millis, Op, Recording, Script, StepRecord};

/// A boundary between two polls, named by the last event before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Position {
    pub(crate) anchor: Key,
    pub(crate) after: Millis,
    /// Polls since the anchor or since the clock moved. `None` is where every task waits.
    pub(crate) polls: Option<u32>,
}

/// A step, or the stop request, released at a set position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Release {
    pub(crate) step: Key,
    pub(crate) at: Position,
}

impl Release {
    pub(crate) fn stop(at: Position) -> Release {
        Release { step: Key::STOP, at }
    }
}

/// A choice that takes another option than the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chosen {
    pub(crate) choice: Key,
    pub(crate) option: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Deviations {
    pub(crate) choices: Vec<Chosen>,
    /// Steps that wait until their latest time.
    pub(crate) holds: Vec<Key>,
    /// In their order.
    pub(crate) releases: Vec<Release>,
}

impl Deviations {
    pub(crate) fn stop_at(at: Position) -> Deviations {
        Deviations { releases: vec![Release::stop(at)], ..Deviations::default() }
    }

    pub(crate) fn len(&self) -> usize {
        self.choices.len() + self.holds.len() + self.releases.len()
    }

    /// Which of the releases is the stop request.
    pub(crate) fn stop(&self) -> Option<usize> {
        self.releases.iter().position(|release| release.step == Key::STOP)
    }

    pub(crate) fn ops(&self) -> Vec<Op> {
        let mut ops = Vec::with_capacity(self.len() + 4 * self.releases.len());
        for &Chosen { choice, option } in &self.choices {
            ops.push(Directive::Choose(choice, option));
        }
        for &step in &self.holds {
            ops.push(Directive::Hold(step));
        }
        for (index, Release { step, at }) in self.releases.iter().enumerate() {
            if at.anchor.kind != Kind::START {
                ops.push(Directive::WaitFor(at.anchor));
            }
            if at.after > 0 {
                ops.push(Directive::Pass(Duration::from_millis(at.after)));
            }
            match at.polls {
                None => ops.push(Directive::Settle),
                Some(0) => {}
                Some(polls) => ops.push(Directive::Polls(polls)),
            }
            if *step != Key::STOP {
                ops.push(Directive::Release(*step));
                continue;
            }
            ops.push(Directive::Stop);
            if index + 1 < self.releases.len() {
                ops.push(Directive::IfPossible);
            }
        }
        ops
    }

    /// Without the entries in `range`, counted over choices, holds and releases. The stop request stays.
    pub(crate) fn without(&self, range: Range<usize>) -> Deviations {
        let mut indices = 0..;
        let mut keeps = || !range.contains(&indices.next().unwrap_or_default());
        let choices = self.choices.iter().copied().filter(|_| keeps()).collect();
        let holds = self.holds.iter().copied().filter(|_| keeps()).collect();
        let (mut releases, mut dropped) = (Vec::new(), None::<Release>);
        for mut next in self.releases.iter().copied() {
            // A dropped step may now come at another time or, for a turn, leave no event at all.
            if let Some(gone) = dropped.take().filter(|gone| gone.step.kind == next.at.anchor.kind) {
                let summed = gone.at.polls.zip(next.at.polls).map(|(a, b)| a + b);
                let polls = if next.at.after > 0 { next.at.polls } else { summed };
                next.at = Position { anchor: gone.at.anchor, after: gone.at.after + next.at.after, polls };
            }
            if keeps() || next.step == Key::STOP { releases.push(next) } else { dropped = Some(next) }
        }
        Deviations { choices, holds, releases }
    }
}

impl Recording {
    /// What makes a baseline run go as this one did.
    pub(crate) fn deviations(&self) -> Deviations {
        let held = |step: &&StepRecord| step.deviated && !step.placed && !step.info.is_optional();
        let chosen = self.choices.iter().filter(|made| made.taken > 0);
        Deviations {
            choices: chosen.map(|made| Chosen { choice: made.key, option: made.taken }).collect(),
            holds: self.steps.iter().filter(held).map(|step| step.info.key).collect(),
            releases: self.releases.clone(),
        }
    }

    /// The deviations as a script, with each hold or choice that only counts after the stop request made a
    /// preference. A fix may do away with those, and the ordering is still the same one.
    pub(crate) fn to_script(&self) -> Script {
        let (mut early, stop) = (self.deviations(), self.stopped_at().map_or(u64::MAX, |stop| stop.tick));
        let choices = self.choices.iter().filter(|made| made.tick >= stop).map(|made| made.key);
        let steps = self.steps.iter().filter(|step| step.created >= stop).map(|step| step.info.key);
        let (choices, steps): (BTreeSet<Key>, BTreeSet<Key>) = (choices.collect(), steps.collect());
        let late = Deviations {
            choices: early.choices.extract_if(.., |chosen| choices.contains(&chosen.choice)).collect(),
            holds: early.holds.extract_if(.., |step| steps.contains(step)).collect(),
            releases: Vec::new(),
        };
        let mut ops = early.ops();
        let after_stop = ops.iter().position(|op| *op == Directive::Stop).map_or(ops.len(), |stop| stop + 1);
        if late.len() > 0 {
            let known = after_stop..ops.len().min(after_stop + 1);
            ops.splice(known, [Directive::IfPossible].into_iter().chain(late.ops()));
        }
        ops.iter().map(|op| self.names.directive(op)).collect()
    }
}
