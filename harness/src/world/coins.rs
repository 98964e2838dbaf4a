//! Coins: what the program would toss for itself, such as the branch that `select!` tries first.
//!
//! The search does not plan them. Most runs toss them afresh and put the result on the tape, so a failure replays at
//! once and shrinks to the tosses that it rests on.

use super::names::{Key, Kind};
use super::observe::Choice;
use super::state::State;
use super::strategy::Fork;
use super::{Actor, World};
use crate::digest::Digest;

/// The choice that seeds tokio's own coins. Only the hooked level makes it.
pub(crate) const TOKIO_SEED: &str = "tokio.seed";
const SEEDS: usize = 1 << 30;

#[derive(Default)]
pub(crate) struct Coins {
    /// `None` in a run where every coin that no script names falls on its calm side.
    pub(crate) tosser: Option<fastrand::Rng>,
    /// The strategy tries each side of a coin in turn, and only seeds are tossed.
    pub(crate) enumerated: bool,
}

/// How a coin fell. See [`Actor::coin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Toss {
    /// The side, from 0.
    pub side: usize,
    /// Whether the tape names this toss. In a shrunk failure, that means that the failure rests on it.
    pub is_on_tape: bool,
}

impl Actor {
    /// Tosses a fair coin with `sides` sides.
    ///
    /// Unlike a choice it has no first option that a calm run always takes, so a loop that waits for one side ends.
    /// In a script, options from 1 are its sides.
    #[track_caller]
    #[doc(hidden)]
    pub fn coin(&self, name: &'static str, sides: usize) -> Toss {
        assert!(sides > 0, "winddown: a coin of {} has no sides", self.name());
        let toss = self.world.with(|state| {
            (sides > 1 && state.has_future()).then(|| {
                let kind = state.names.kind(self.id, name);
                state.toss(kind, sides)
            })
        });
        toss.unwrap_or(Toss { side: 0, is_on_tape: false })
    }
}

impl World {
    #[cfg_attr(not(tokio_unstable), expect(dead_code))]
    pub(crate) fn tokio_seed(&self) -> u32 {
        self.with(|state| {
            let kind = state.names.kind_named(TOKIO_SEED);
            state.coin(kind, SEEDS, |state, _| state.coins.tosser.as_mut().map_or(0, |rng| rng.usize(..SEEDS))).taken
        }) as u32
    }
}

impl State {
    fn toss(&mut self, kind: Kind, sides: usize) -> Toss {
        let calm = |key: Key| Digest::EMPTY.with(key.nth as u64).with(0).short() as usize % sides;
        let made = self.coin(kind, sides + 1, |state, key| {
            let side = match &mut state.coins {
                Coins { tosser: Some(rng), enumerated: false } => rng.usize(..sides),
                _ => {
                    let fork = Fork { key, name: state.names.digest(kind), options: sides, is_fault: true };
                    (calm(key) + state.strategy.choose(fork)) % sides
                }
            };
            if side == calm(key) { 0 } else { side + 1 }
        });
        Toss { side: made.taken.checked_sub(1).unwrap_or_else(|| calm(made.key)), is_on_tape: made.taken > 0 }
    }

    fn coin(&mut self, kind: Kind, options: usize, otherwise: impl FnOnce(&mut State, Key) -> usize) -> Choice {
        let counts = self.trace.counts(kind);
        counts.choices += 1;
        let key = Key { kind, nth: counts.choices };
        let taken = match self.script.chosen(key).or_else(|| self.plan.chosen(key)) {
            Some(option) if option < options => option,
            Some(_) => 0,
            None => otherwise(self, key),
        };
        // Like a scripted choice, it is not the planner's to vary.
        let made = Choice { key, options, taken, scripted: true, beat: self.run.beat };
        self.choices.push(made);
        made
    }
}
