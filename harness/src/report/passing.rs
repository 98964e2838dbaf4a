//! The passing run that a page shows beside a failure.

use super::story::{Entry, story};
use crate::model::{Due, Recording};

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
    pub(crate) fn of_run(run: &Recording, failing: &[Entry], steady: bool) -> Passing {
        let story = story(run);
        let same = |(a, b): &(&Entry, &Entry)| {
            (&a.event, a.item, &a.who) == (&b.event, b.item, &b.who)
                && (!run.profile.owns_clock || a.time == b.time)
                && (!steady || a.what == b.what)
        };
        let first_difference = story.iter().zip(failing).take_while(same).count();
        Passing { story, deadlines: run.annotations.deadlines.clone(), first_difference }
    }
}
