//! What the binaries that measure winddown alone print.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::Subject;

/// The argument of `winddown-alone`.
#[derive(Display, EnumString)]
pub enum Question {
    /// Answered with a [`Shrinking`] for each bug that was caught.
    Shrinking,
    /// Answered with [`Threads`].
    Threads,
}

#[derive(Serialize, Deserialize)]
pub struct Shrinking {
    pub bug: Subject,
    pub time: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Threads {
    pub speed_up: f64,
    /// The same for two searches that share nothing, which is the most that the machine gives.
    pub ceiling: f64,
    pub same_output: bool,
}

/// The argument of `winddown-scaling`, which answers with a [`Footprint`] at two sizes.
#[derive(Clone, Copy, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Input {
    Messages,
    Tasks,
    Events,
}

#[derive(Serialize, Deserialize)]
pub struct Footprint {
    pub time_per_run: Duration,
    pub peak_bytes: usize,
    /// The operations that some stop request met in flight.
    pub kinds_of_moment: Vec<String>,
}
