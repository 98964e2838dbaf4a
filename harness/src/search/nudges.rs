//! Fills the tape from a value that a property test can generate and shrink.
//!
//! A nudge picks its steps by name and occurrence, not by their place in the run, so it keeps its meaning while the
//! input shrinks and other nudges are dropped.

use super::Search;
use super::coverage::Coverage;
use super::explore::{Verdict, investigate};
use super::moments::distinct;
use super::runner::Runner;
use super::settings::Mode;
use crate::digest::Digest;
use crate::strategies::on_log_scale;
use crate::time::Millis;
use crate::world::names::Key;
use crate::world::observe::Watch;
use crate::world::plan::Plan;
use crate::world::strategy::{Asks, Fork, Offer, Scene, Strategy, Timing};
use crate::world::tape::{Pin, Tape};

const MOST_STOPS: usize = 64;
/// A step that may never happen is nudged to within this time.
const HORIZON: Millis = 60_000;
/// Faults come no more often than this from one nudge, or no retry loop would end.
const MOST_FAULTS: u32 = 3;

/// One departure from the calm run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Nudge {
    /// Selects a third of the kinds of step and choice, or with 0 all of them.
    pub(crate) kinds: u8,
    /// Selects one occurrence in each cycle, or with 0 all of them.
    pub(crate) nth: u8,
    /// For a step: its latest time, then between polls, then times in its window. For a choice: the option.
    pub(crate) how: u8,
}

impl Nudge {
    pub(crate) const CYCLE: u8 = 4;

    fn selects(self, name: u64, key: Key) -> bool {
        let kind = Digest::EMPTY.with(self.kinds as u64).with(name).short();
        (self.kinds == 0 || kind.is_multiple_of(3))
            && (self.nth == 0 || (key.nth - 1) % Nudge::CYCLE as u32 + 1 == self.nth as u32)
    }
}

struct Nudged {
    nudges: Vec<Nudge>,
    /// Steps to release between polls, each with the boundaries that it still lets pass.
    waiting: Vec<(u32, u8)>,
}

impl Nudged {
    fn find(&self, name: u64, key: Key) -> Option<Nudge> {
        self.nudges.iter().copied().find(|nudge| key != Key::STOP && nudge.selects(name, key))
    }
}

impl Strategy for Nudged {
    fn timing(&mut self, step: &Offer, scene: Scene) -> Timing {
        let from = step.earliest.max(scene.now);
        match self.find(step.name, step.key).map(|nudge| nudge.how) {
            None => step.calm_timing(),
            Some(how @ 64..128) => {
                self.waiting.retain(|(id, _)| *id != step.id);
                self.waiting.push((step.id, how % 8));
                Timing::Asked
            }
            Some(how @ 128..) if from < step.latest => {
                let span = if step.is_optional() { HORIZON } else { step.latest - from };
                Timing::At(from + on_log_scale(span, (how - 128) as f64 / 127.0))
            }
            Some(_) => Timing::Latest,
        }
    }

    fn asks(&self) -> Asks {
        if self.nudges.iter().any(|nudge| (64..128).contains(&nudge.how)) { Asks::Always } else { Asks::Never }
    }

    fn pick(&mut self, open: &[Offer], _: Scene) -> Option<usize> {
        open.iter().position(|step| {
            let Some((_, left)) = self.waiting.iter_mut().rev().find(|(id, _)| *id == step.id) else { return false };
            std::mem::replace(left, left.saturating_sub(1)) == 0
        })
    }

    fn choose(&mut self, Fork { key: choice, name, options, is_fault }: Fork) -> usize {
        let allowed = |nudge: &Nudge| !is_fault || choice.nth <= MOST_FAULTS.max(nudge.nth as u32);
        self.find(name, choice).filter(allowed).map_or(0, |nudge| 1 + nudge.how as usize % (options - 1))
    }
}

impl Search {
    pub(crate) fn nudged(mut self, nudges: Vec<Nudge>) -> Search {
        self.settings.mode = Mode::Nudged(nudges);
        self
    }
}

/// One watched run under the nudges, and then one with the stop request at each of its distinct moments.
pub(super) fn search(runner: &mut Runner<'_>, nudges: &[Nudge]) -> Verdict {
    let (mut coverage, mut stops, mut number) = (Coverage::default(), vec![None::<Pin>], 0);
    while let Some(stop) = stops.pop() {
        number += 1;
        let tape = Tape { pins: Vec::from_iter(stop), ..Tape::default() };
        let state = runner.run(&|| {
            let strategy = Box::new(Nudged { nudges: nudges.to_vec(), waiting: Vec::new() });
            Plan {
                strategy,
                watch: if stop.is_none() { Watch::Everything } else { Watch::Nothing },
                ..Plan::following(tape.ops())
            }
        });
        if !state.violations.is_empty() {
            match investigate(runner, number, false, None) {
                Some(finding) => return Verdict::Failed(Box::new(finding)),
                None => continue,
            }
        }
        coverage.add(state, true);
        if stop.is_none() {
            let groups = distinct(state, |moment| moment.listening && !moment.stopped);
            let ranks = 0..groups.iter().map(Vec::len).max().unwrap_or(0);
            let moments = ranks.flat_map(|rank| groups.iter().filter_map(move |group| group.get(rank)));
            stops.extend(moments.take(MOST_STOPS).map(|moment| Some(Pin { step: Key::STOP, at: moment.at })));
            stops.reverse();
        }
    }
    Verdict::Clean(Box::new(coverage.named(runner.state())))
}
