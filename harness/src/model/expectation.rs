//! Expectations on named events, as values.

use super::{Kind, Recording, Rule, Violation};

/// The `expect_` function of the same name says what each means.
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
    pub(crate) fn names(&self) -> Vec<&str> {
        match self {
            Expectation::Once(event) | Expectation::Reached(event) => vec![event],
            Expectation::Before(first, second) | Expectation::NeverAfter(first, second) => vec![first, second],
            Expectation::Sequence(events) => events.iter().map(String::as_str).collect(),
        }
    }

    /// `kinds` are those of its names.
    pub(crate) fn breach(&self, kinds: &[Kind], run: &Recording) -> Option<Violation> {
        let seen: Vec<Kind> =
            run.trace.events.iter().map(|event| event.key.kind).filter(|kind| kinds.contains(kind)).collect();
        let spelled = |kinds: &[Kind]| -> Vec<&str> { kinds.iter().map(|kind| run.names.of(*kind)).collect() };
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
                (seen != kinds).then(|| out_of_order("the events are not the expected sequence".into(), kinds))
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
