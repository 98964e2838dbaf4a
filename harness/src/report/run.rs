//! What a page shows of a run beside its story, and the passing run that it shows beside a failure.

use std::time::Duration;

use super::story::{Entry, story};
use crate::world::state::State;

/// A deadline, such as that of `stops_within` or of a platform.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Due {
    /// When it ends, from the start of the run.
    #[cfg_attr(feature = "serde", serde(rename = "time_ms", serialize_with = "super::as_millis"))]
    pub time: Duration,
    /// How long it is.
    #[cfg_attr(feature = "serde", serde(rename = "bound_ms", serialize_with = "super::as_millis"))]
    pub bound: Duration,
    /// Who set it: a source line as `file:line`, or a platform.
    pub origin: String,
}

/// The passing run that is most like a failing one. See [`Search::nearest_pass`](crate::Search::nearest_pass).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Passing {
    /// Its timeline.
    pub story: Vec<Entry>,
    /// Its bounds.
    pub deadlines: Vec<Due>,
    /// How many entries the two stories share before they part.
    pub first_difference: usize,
}

impl Passing {
    /// Words count as a difference only if they are `steady`: they may hold a random id.
    pub(crate) fn of_run(state: &State, failing: &[Entry], steady: bool) -> Passing {
        let story = story(state);
        let same = |(a, b): &(&Entry, &Entry)| {
            (&a.event, a.item, &a.who) == (&b.event, b.item, &b.who)
                && (state.real_time || a.time == b.time)
                && (!steady || a.what == b.what)
        };
        let first_difference = story.iter().zip(failing).take_while(same).count();
        Passing { story, deadlines: state.backdrop.deadlines.clone(), first_difference }
    }
}
