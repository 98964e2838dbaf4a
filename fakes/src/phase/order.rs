//! Trying each order of a phase's hooks.

use std::panic::Location;

use winddown_harness::fake::World;

/// The orders of this many items are one choice, each option of which the default search tries.
const TOGETHER: usize = 4;

/// Gives `hooks` in an order that the search picks: register or run them in it. A baseline run keeps the given order.
///
/// The default search tries every order of up to four, and samples those of more. The choice is `phase.order`.
/// Outside a run the order stays.
#[track_caller]
pub fn any_order<T>(phase: &str, hooks: impl IntoIterator<Item = T>) -> Vec<T> {
    let Some(world) = World::try_current() else { return hooks.into_iter().collect() };
    let actor = world.actor(phase);
    let mut hooks: Vec<(usize, T)> = (1..).zip(hooks).collect();
    let last = hooks.len().saturating_sub(TOGETHER);
    for place in 0..last {
        let pick = actor.choose("next", hooks.len() - place);
        hooks[place..=place + pick].rotate_right(1);
    }
    let mut order = actor.choose("order", (1..=hooks.len() - last).product());
    for place in last..hooks.len() {
        let left = hooks.len() - place;
        hooks[place..=place + order % left].rotate_right(1);
        order /= left;
    }
    actor.event("order").at(Location::caller()).say(|| {
        let numbers: Vec<String> = hooks.iter().map(|(number, _)| number.to_string()).collect();
        format!("puts the hooks of {phase} in the order {}", numbers.join(", "))
    });
    hooks.into_iter().map(|(_, hook)| hook).collect()
}
