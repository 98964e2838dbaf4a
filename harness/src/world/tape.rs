//! The tape: every way in which a run departs from the calm one.

use std::time::Duration;

use super::names::{Key, Kind, Op};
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
