//! The tape: every way in which a run departs from the calm one.

use std::collections::BTreeSet;
use std::time::Duration;

use super::agenda::Step;
use super::names::{Key, Kind, Op};
use super::state::State;
use crate::script::Directive;
use crate::time::Millis;

/// A boundary between two polls, named by the last event before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) anchor: Key,
    pub(crate) after: Millis,
    /// Polls since the anchor or since the clock moved. `None` is where every task waits.
    pub(crate) polls: Option<u32>,
}

/// A step, or the stop request, released at a set position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pin {
    pub(crate) step: Key,
    pub(crate) at: Position,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tape {
    /// Choices that take another option than the first.
    pub(crate) choices: Vec<(Key, usize)>,
    /// Steps that wait until their latest time.
    pub(crate) holds: Vec<Key>,
    /// In the order of their release.
    pub(crate) pins: Vec<Pin>,
}

impl Tape {
    pub(crate) fn len(&self) -> usize {
        self.choices.len() + self.holds.len() + self.pins.len()
    }

    pub(crate) fn stop(&self) -> Option<usize> {
        self.pins.iter().position(|pin| pin.step == Key::STOP)
    }

    pub(crate) fn ops(&self) -> Vec<Op> {
        let mut ops = Vec::with_capacity(self.len() + 4 * self.pins.len());
        for &(choice, option) in &self.choices {
            ops.push(Directive::Choose(choice, option));
        }
        for &step in &self.holds {
            ops.push(Directive::Hold(step));
        }
        for (index, Pin { step, at }) in self.pins.iter().enumerate() {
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
            if index + 1 < self.pins.len() {
                ops.push(Directive::IfPossible);
            }
        }
        ops
    }
}

impl State {
    /// The lines of [`State::tape`], with each hold or choice that only counts after the stop request made a
    /// preference. A fix may do away with those, and the ordering is still the same one.
    pub(crate) fn lasting_ops(&self) -> Vec<Op> {
        let (mut tape, stop_beat) = (self.tape(), self.run.stop.map_or(u64::MAX, |stop| stop.beat));
        let choices = self.choices.iter().filter(|made| made.beat >= stop_beat).map(|made| made.key);
        let steps = self.agenda.steps.iter().filter(|step| step.life.0 >= stop_beat).map(|step| step.offer.key);
        let (choices, steps): (BTreeSet<Key>, BTreeSet<Key>) = (choices.collect(), steps.collect());
        let late = Tape {
            choices: tape.choices.extract_if(.., |(choice, _)| choices.contains(choice)).collect(),
            holds: tape.holds.extract_if(.., |step| steps.contains(step)).collect(),
            pins: Vec::new(),
        };
        let mut ops = tape.ops();
        let after_stop = ops.iter().position(|op| *op == Directive::Stop).map_or(ops.len(), |stop| stop + 1);
        if late.len() > 0 {
            let known = after_stop..ops.len().min(after_stop + 1);
            ops.splice(known, [Directive::IfPossible].into_iter().chain(late.ops()));
        }
        ops
    }

    /// The tape that makes a calm run go as this one did.
    pub(crate) fn tape(&self) -> Tape {
        let held = |step: &&Step| step.deviated && !step.pinned && !step.offer.is_optional();
        Tape {
            choices: self.choices.iter().filter(|made| made.taken > 0).map(|made| (made.key, made.taken)).collect(),
            holds: self.agenda.steps.iter().filter(held).map(|step| step.offer.key).collect(),
            pins: self.pins.clone(),
        }
    }
}
