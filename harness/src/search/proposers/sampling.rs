//! Partial order sampling (Yuan, Yang and Gu, 2018): each step draws a priority, and the highest goes first.
//!
//! A step with a low priority is overtaken many times, which a fair draw at each boundary would hardly ever allow.
//! There are two departures from the paper. Letting time pass is an event with a priority of its own. And no
//! priority is redrawn on a conflict, since the program's shared state is out of sight.
//!
//! PCT, a selective walk and a uniform walk each found fewer bugs than this or the swarm, and none of their own.

use fastrand::Rng;

use super::swarm::{MOST_PICKED, Swarm};
use crate::model::{ChoiceInfo, Digest, Key, Picks, Situation, StepInfo, Strategy, Timing};

#[derive(Clone)]
pub(super) struct Sampling {
    rng: Rng,
    priorities: Digest,
    clock_priority: u64,
    open: usize,
    choices: Swarm,
}

impl Sampling {
    pub(super) fn new(seed: u64) -> Sampling {
        let mut rng = Rng::with_seed(seed);
        let (priorities, clock_priority, choices) = (Digest(rng.u64(..)), rng.u64(..), Swarm::new(rng.u64(..)));
        Sampling { rng, priorities, clock_priority, open: 0, choices }
    }
}

impl Strategy for Sampling {
    fn timing(&mut self, step: &StepInfo, _situation: Situation) -> Timing {
        // A turn that waits to be picked always comes after the tasks that take none, so some kinds stay prompt.
        let is_prompt = step.is_turn && self.priorities.with(step.name).short().is_multiple_of(4);
        if step.key == Key::STOP || step.is_timer() || is_prompt || self.open >= MOST_PICKED {
            return step.baseline_timing();
        }
        self.open += 1;
        Timing::Picked
    }

    fn picks(&self) -> Picks {
        Picks::WhenIdle
    }

    fn pick(&mut self, open: &[StepInfo], situation: Situation) -> Option<usize> {
        let (mut best, mut overdue) = ((0, 0), false);
        for (index, step) in open.iter().enumerate() {
            best = best.max((self.priorities.with(step.id as u64).with(0).0, index));
            overdue |= step.latest <= situation.now;
        }
        if overdue || best.0 > self.clock_priority {
            self.open = open.len() - 1;
            return Some(best.1);
        }
        (self.open, self.clock_priority) = (open.len(), self.rng.u64(..));
        None
    }

    fn choose(&mut self, choice: ChoiceInfo) -> usize {
        self.choices.choose(choice)
    }
}
