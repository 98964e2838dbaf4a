use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::{Subject, Twin};

/// A peer, set up in one way.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Setup {
    /// With winddown's own queue fake, as a user would write it.
    Winddown,
    /// With the hand-made queue that the other peers use.
    WinddownHandMade,
    Bare,
    /// Through the entry point of `#[madsim::test]`, which starts a thread per run.
    MadsimTest,
    MadsimRuntime,
    Turmoil,
    ShuttleRandom,
    ShuttlePct,
    Loom,
}

impl Setup {
    /// The binary that runs this set-up.
    pub fn binary(self) -> &'static str {
        match self {
            Self::Winddown => "peer-winddown",
            Self::WinddownHandMade => "peer-winddown-hand-made",
            Self::Bare => "peer-bare",
            Self::MadsimTest | Self::MadsimRuntime => "peer-madsim",
            Self::Turmoil => "peer-turmoil",
            Self::ShuttleRandom | Self::ShuttlePct => "peer-shuttle",
            Self::Loom => "peer-loom",
        }
    }

    pub fn is_ours(self) -> bool {
        matches!(self, Self::Winddown | Self::WinddownHandMade)
    }

    pub fn enters(self, subject: Subject, twin: Twin) -> bool {
        match self {
            // It has neither tasks nor timers.
            Self::Loom => subject == Subject::Untimed,
            // It makes the same runs as `MadsimRuntime`, more slowly.
            Self::MadsimTest => twin == Twin::Fixed && Subject::WORKLOADS.contains(&subject),
            _ => true,
        }
    }
}
