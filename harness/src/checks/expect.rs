//! Expectations on named events: the test's own marks, or any fake's events.

use std::panic::Location;

use crate::model::Expectation;
use crate::world::World;

/// Records that the program has got here, for expectations and scripts to name. Outside a run this does nothing.
#[track_caller]
pub fn mark(name: &str) {
    if let Some(world) = World::try_current() {
        world.actor(name).event("").at(Location::caller()).say(|| format!("marks {name}"));
    }
}

/// In every run, `event` happens exactly once.
#[track_caller]
pub fn expect_once(event: &str) {
    World::current().expect(Expectation::Once(event.into()));
}

/// In every run that reaches `later`, `earlier` has happened by then, and does not happen again.
#[track_caller]
pub fn expect_before(earlier: &str, later: &str) {
    World::current().expect(Expectation::Before(earlier.into(), later.into()));
}

/// In no run does `event` happen after `limit`, as in `expect_never_after("jobs.receive", "stop")`.
#[track_caller]
pub fn expect_never_after(event: &str, limit: &str) {
    World::current().expect(Expectation::NeverAfter(event.into(), limit.into()));
}

/// In every run, the events with these names are exactly this list, in this order.
#[track_caller]
pub fn expect_sequence<S: Into<String>>(events: impl IntoIterator<Item = S>) {
    World::current().expect(Expectation::Sequence(events.into_iter().map(Into::into).collect()));
}

/// Some run of the search reaches `event`.
#[track_caller]
pub fn expect_reached(event: &str) {
    World::current().expect(Expectation::Reached(event.into()));
}
