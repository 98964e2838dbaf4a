//! What `bench-interfaces` is asked, and what it prints.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// An interface and the way in which its input grows. It is the first argument, and the size is the second.
#[derive(Clone, Copy, PartialEq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Case {
    Plain,
    Hooked,
    DropIn,
    SdkMessages,
    SdkBody,
    HttpClients,
    HttpBody,
    Files,
    FileMessages,
    FileSteps,
    PageEvents,
    PageTests,
    ExecLines,
    ExecMessages,
}

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub time: Duration,
    /// `None` where the time is not that of runs.
    pub runs: Option<u64>,
    /// One run's work without winddown.
    pub baseline: Option<Duration>,
}
