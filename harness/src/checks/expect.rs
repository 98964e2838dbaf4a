//! Expectations on named events: the test's own marks, or any fake's events.

use std::panic::Location;

use crate::rule::{Rule, Violation};
use crate::world::names::Kind;
use crate::world::state::State;
use crate::world::{Stage, World};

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
    Expectation::Once(event.into()).apply(&World::current());
}

/// In every run that reaches `later`, `earlier` has happened by then, and does not happen again.
#[track_caller]
pub fn expect_before(earlier: &str, later: &str) {
    Expectation::Before(earlier.into(), later.into()).apply(&World::current());
}

/// In no run does `event` happen after `limit`, as in `expect_never_after("jobs.receive", "stop")`.
#[track_caller]
pub fn expect_never_after(event: &str, limit: &str) {
    Expectation::NeverAfter(event.into(), limit.into()).apply(&World::current());
}

/// In every run, the events with these names are exactly this list, in this order.
#[track_caller]
pub fn expect_sequence<S: Into<String>>(events: impl IntoIterator<Item = S>) {
    Expectation::Sequence(events.into_iter().map(Into::into).collect()).apply(&World::current());
}

/// Some run of the search reaches `event`.
#[track_caller]
pub fn expect_reached(event: &str) {
    Expectation::Reached(event.into()).apply(&World::current());
}

/// An expectation as a value. The `expect_` function of the same name says what each means.
///
/// It is judged when the test body returns. A name that no run records fails the search, so a typo cannot pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Expectation {
    Once(String),
    Before(String, String),
    NeverAfter(String, String),
    Sequence(Vec<String>),
    Reached(String),
}

impl Expectation {
    /// Holds the run of `world` to this.
    pub fn apply(self, world: &World) {
        for name in self.names() {
            world.actor(name).require("", || Violation::new(Rule::UNREACHED, format!("no run reached `{name}`")));
        }
        if matches!(self, Expectation::Reached(_)) {
            return;
        }
        let judged = world.clone();
        world.on(Stage::Exit, move || {
            judged.with(|state| {
                if let Some(violation) = self.breach(state) {
                    state.fail(violation);
                }
            });
        });
    }

    fn names(&self) -> Vec<&str> {
        match self {
            Expectation::Once(event) | Expectation::Reached(event) => vec![event],
            Expectation::Before(first, second) | Expectation::NeverAfter(first, second) => vec![first, second],
            Expectation::Sequence(events) => events.iter().map(String::as_str).collect(),
        }
    }

    fn breach(&self, state: &mut State) -> Option<Violation> {
        let kinds: Vec<Kind> = self
            .names()
            .into_iter()
            .map(|name| {
                let (actor, _) = state.names.actor(name);
                state.names.kind(actor, "")
            })
            .collect();
        let seen: Vec<Kind> =
            state.trace.events.iter().map(|event| event.key.kind).filter(|kind| kinds.contains(kind)).collect();
        let spelled = |kinds: &[Kind]| -> Vec<&str> { kinds.iter().map(|kind| &**state.names.of(*kind)).collect() };
        let out_of_order = |message: String, expected: &[Kind]| {
            Violation::new(Rule::OUT_OF_ORDER, message)
                .diff(("expected", &spelled(expected)), ("happened", &spelled(&seen)))
        };
        match self {
            Expectation::Reached(_) => None,
            Expectation::Once(event) => match seen.len() {
                1 => None,
                0 => Some(Violation::new(Rule::NOT_ONCE, format!("`{event}` never happened"))),
                times => Some(Violation::new(Rule::NOT_ONCE, format!("`{event}` happened {times} times"))),
            },
            Expectation::Sequence(_) => {
                (seen != kinds).then(|| out_of_order("the events are not the expected sequence".into(), &kinds))
            }
            Expectation::Before(event, limit) | Expectation::NeverAfter(event, limit) => {
                let at_limit = seen.iter().position(|kind| *kind == kinds[1])?;
                let mut expected = seen.clone();
                expected.sort_by_key(|kind| *kind == kinds[1]);
                if expected != seen {
                    return Some(out_of_order(format!("`{event}` happened after `{limit}`"), &expected));
                }
                expected.insert(0, kinds[0]);
                let missing = at_limit == 0 && matches!(self, Expectation::Before(..));
                missing.then(|| out_of_order(format!("`{limit}` happened, and `{event}` had not"), &expected))
            }
        }
    }
}
