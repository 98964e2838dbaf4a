//! Holds a task that we cannot wrap, or interrupts one in the middle of a poll, by spending its cooperative budget.
//!
//! With no budget left, tokio's channels and timers yield even when they are ready. A busy task meets
//! that in production too, but a quiet one never does. That is why a test must ask for these holds.

use std::task::{Context, Poll, Waker};

use tokio::task::coop;

use super::assumptions;
use super::tasks::{self, Tasks};
use crate::model::source_line;
use crate::world::World;

/// What the search may do to one poll.
#[derive(Clone, Copy)]
enum Hold {
    /// The task gets no budget for this many polls, and the others run between them.
    Polls(u8),
    /// The task yields after this many operations.
    After(usize),
}

const HOLDS: [Hold; 4] = [Hold::Polls(16), Hold::Polls(1), Hold::After(1), Hold::After(2)];

/// Lets the search hold any task at its next channel or timer operation, in any crate.
///
/// This needs the hooked level, or tasks spawned through the drop-in. It is off by default, because under such a hold
/// `now_or_never` and `select!` take a ready channel for an empty one. A failure that needed a hold says so.
#[track_caller]
pub fn allow_task_holds() {
    let world = World::current();
    let assumed = assumptions::assumed();
    if !assumed.budgets_can_be_spent {
        return world
            .caveat("`allow_task_holds` is off, because this tokio's cooperative budget cannot be spent from outside");
    }
    tasks::with(|tasks| tasks.may_hold = true);
    if !assumed.budget_guards_semaphores {
        world.caveat("on this tokio a held task still takes a free permit or lock, so `allow_task_holds` lets no other take it first");
    }
    if !cfg!(tokio_unstable) {
        world.caveat("without `--cfg tokio_unstable`, `allow_task_holds` reaches only the drop-in's tasks");
    }
}

/// Must be called inside the budget of the task that `find` gives.
pub(super) fn before_poll(find: impl FnOnce(&Tasks) -> Option<usize>) {
    let left = tasks::with(|tasks| {
        let index = if tasks.may_hold { find(tasks)? } else { return None };
        if tasks.records[index].held_for == 0 {
            match choose(tasks, index)? {
                Hold::After(operations) => return Some(operations),
                Hold::Polls(polls) => tasks.records[index].held_for = polls,
            }
        }
        tasks.records[index].held_for -= 1;
        Some(0)
    });
    if let Some(Some(left)) = left {
        spend_all_but(left);
    }
}

fn choose(tasks: &mut Tasks, index: usize) -> Option<Hold> {
    let hold = HOLDS[tasks.actor(index).fault("hold", HOLDS.len()).checked_sub(1)?];
    if tasks.world.is_narrated() {
        let place = match hold {
            Hold::Polls(_) => "at its next channel or timer operation",
            Hold::After(_) => "between two channel or timer operations",
        };
        let line = source_line(tasks.records[index].site);
        tasks.world.note(format!("this needed `allow_task_holds`: a task spawned at {line} was held {place}"));
    }
    Some(hold)
}

pub(super) fn spend_all_but(left: usize) {
    let mut cx = Context::from_waker(Waker::noop());
    // An unconstrained task's budget never ends.
    let units =
        (0..=u8::MAX).map_while(|_| match coop::has_budget_remaining().then(|| coop::poll_proceed(&mut cx))? {
            Poll::Ready(unit) => Some(unit),
            Poll::Pending => None,
        });
    // Dropping a unit that made no progress puts the budget back to what it was before that unit.
    for (index, unit) in units.collect::<Vec<_>>().into_iter().rev().enumerate() {
        if index + 1 != left {
            unit.made_progress();
        }
    }
}
