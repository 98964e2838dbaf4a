//! [proptest](https://docs.rs/proptest) strategies for orderings and delays, to combine with your own.

use std::future::Future;
use std::ops::RangeInclusive;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::{Strategy, any};

use super::Search;
use crate::model::{Window, millis};
use crate::report::{Failure, Outcome};
use crate::search::proposers::perturbed::{self, Perturbation, on_log_scale};

/// How many ways an ordering may have of departing from the baseline run.
const MOST_PERTURBATIONS: usize = 8;

/// When the fakes' steps happen, and what they choose. It shrinks towards the baseline run.
///
/// It leaves out the stop request, which [`Ordering::check`] tries at each moment. A smaller input therefore fails
/// just as surely, wherever its moment has moved to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ordering(Vec<Perturbation>);

impl Ordering {
    /// Whether every step is prompt, and every choice takes its first option.
    pub fn is_calm(&self) -> bool {
        self.0.is_empty()
    }

    /// Runs `body` on a clone of `input` under this ordering, with the stop request at each distinct moment, up to 64.
    ///
    /// Inside `proptest!`, follow it with `?`.
    pub fn check<I, F>(&self, input: I, body: impl Fn(I) -> F + Send + Sync + 'static) -> Result<(), Box<Failure>>
    where
        I: Clone + Send + Sync + 'static,
        F: Future<Output = ()>,
    {
        match Search::new().by(perturbed::method(self.0.clone())).run(move || body(input.clone())) {
            Outcome::Passed(_) => Ok(()),
            // A token would replay the ordering on some other input. proptest's regression file replays both.
            Outcome::Failed(failure) => Err(Box::new(Failure { token: None, replay: None, ..*failure })),
        }
    }
}

/// Orderings of whatever fakes the test builds.
pub fn orderings() -> impl Strategy<Value = Ordering> {
    let perturbation = (any::<u8>(), 0..=Perturbation::CYCLE, any::<u8>()).prop_map(|(kinds, nth, how)| Perturbation {
        kinds,
        nth,
        how,
    });
    // Simplifying one perturbation can make another needless, and proptest does not go back. These shrink last, and drop it.
    let kept = [proptest::bool::weighted(1.0); MOST_PERTURBATIONS];
    (vec(perturbation, 0..=MOST_PERTURBATIONS), kept).prop_map(|(perturbations, kept)| {
        Ordering(
            perturbations
                .into_iter()
                .zip(kept)
                .filter_map(|(perturbation, kept)| kept.then_some(perturbation))
                .collect(),
        )
    })
}

/// Whole milliseconds within `range`, with each order of magnitude equally likely. They shrink towards the shortest.
///
/// # Panics
/// If the range is empty.
#[track_caller]
pub fn delays(range: RangeInclusive<Duration>) -> impl Strategy<Value = Duration> {
    let window = Window::from(range);
    let (shortest, span) = (window.earliest, window.latest - window.earliest);
    (0..=SCALE).prop_map(move |level| Duration::from_millis(shortest + on_log_scale(span, level as f64 / SCALE as f64)))
}

/// Windows within `range`, for a fake's timing. They shrink towards exactly the shortest time.
#[track_caller]
pub fn windows(range: RangeInclusive<Duration>) -> impl Strategy<Value = Window> {
    (delays(range.clone()), delays(range)).prop_map(|(a, b)| Window::millis(millis(a.min(b)), millis(a.max(b))))
}

const SCALE: u32 = 1 << 20;
