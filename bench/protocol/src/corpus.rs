use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

/// A program under test. The code is in `subjects/`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Subject {
    Small,
    Busy,
    Untimed,
    Narrow,
    PollOutlivesGrace,
    SnapshotDrain,
    BatchNotFlushed,
    MissedStopNotice,
    SelectDropsWork,
    BackoffOutlivesGrace,
    CloseTwice,
}

impl Subject {
    /// The subjects whose runs per second are compared.
    pub const WORKLOADS: [Self; 4] = [Self::Small, Self::Busy, Self::Untimed, Self::Narrow];

    /// What the buggy twin does wrong, if there is a buggy twin.
    pub fn harm(self) -> Option<Harm> {
        match self {
            Self::Busy => None,
            Self::PollOutlivesGrace | Self::MissedStopNotice | Self::BackoffOutlivesGrace => Some(Harm::Overrun),
            Self::Small
            | Self::Untimed
            | Self::Narrow
            | Self::SnapshotDrain
            | Self::BatchNotFlushed
            | Self::SelectDropsWork
            | Self::CloseTwice => Some(Harm::LostWork),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Twin {
    Buggy,
    Fixed,
}

/// A bug counts as caught only when the failure names the harm that the bug does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Harm {
    LostWork,
    Overrun,
}

impl Harm {
    /// How a subject's panic for this harm begins.
    pub const fn words(self) -> &'static str {
        match self {
            Self::LostWork => "lost work",
            Self::Overrun => "the stop overran its bound",
        }
    }

    pub fn named_in(message: &str) -> Option<Self> {
        [Self::LostWork, Self::Overrun].into_iter().find(|harm| message.contains(harm.words()))
    }
}
