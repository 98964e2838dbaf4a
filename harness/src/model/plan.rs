//! What a search asks of one run, and what it has learnt from the runs before.

use std::sync::Arc;

use super::{Effect, Expectation, Findings, Latency, Millis, Names, Op, Recording, Strategy};

/// What lives for a whole search. A run only reads it, and gives its additions back in its recording.
#[derive(Clone, Default)]
pub struct Context {
    pub(crate) names: Arc<Names>,
    pub(crate) findings: Arc<Findings>,
    /// What control runs have shown to happen with no stop request too.
    pub(crate) happens_anyway: Vec<Effect>,
    /// The user's script, which outranks every plan.
    pub(crate) script: Vec<Op>,
    pub(crate) expectations: Vec<Expectation>,
    /// Every boundary is shown to the world, even one that can change nothing.
    pub(crate) without_fast_paths: bool,
}

impl Context {
    /// Takes over what `run` has added.
    pub(crate) fn learn(&mut self, run: &mut Recording) {
        self.names = run.names.clone();
        if !run.findings.is_empty() {
            Arc::make_mut(&mut self.findings).merge(std::mem::take(&mut run.findings));
        }
    }
}

/// How one run departs from the baseline, and what it records.
#[derive(Clone)]
pub struct Plan {
    pub(crate) ops: Vec<Op>,
    /// Times the steps and makes the choices that no script names.
    pub(crate) strategy: Box<dyn Strategy>,
    pub(crate) coins: Coins,
    pub(crate) idle_wait: IdleWait,
    /// However idle the run is, the stop request does not land unasked before this time.
    pub(crate) stop_not_before: Millis,
    pub(crate) observe: Observe,
    /// Put words to the events, for a report.
    pub(crate) with_text: bool,
}

/// How the coins fall that no script names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coins {
    Baseline,
    Tossed {
        seed: u64,
    },
    /// The strategy tries each side in turn, and only seeds are tossed.
    Enumerated {
        seed: u64,
    },
}

/// Which of the profile's idle limits applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum IdleWait {
    Short,
    Long,
}

/// Which of a run's moments are logged, for the search to build on. Logging makes a run about twice as costly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Observe {
    Nothing,
    AfterStop,
    Everything,
}

impl Plan {
    /// The baseline run, but for `ops`.
    pub(crate) fn following(ops: Vec<Op>) -> Plan {
        Plan::under(Latency::default(), ops)
    }

    pub(crate) fn under(strategy: impl Strategy + 'static, ops: Vec<Op>) -> Plan {
        Plan {
            ops,
            strategy: Box::new(strategy),
            coins: Coins::Baseline,
            idle_wait: IdleWait::Short,
            stop_not_before: 0,
            observe: Observe::Nothing,
            with_text: false,
        }
    }
}
