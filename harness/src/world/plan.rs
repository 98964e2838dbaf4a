//! What a search asks of one run.

use super::names::Op;
use super::observe::Watch;
use super::strategy::{Pace, Strategy};
use crate::time::Millis;

pub(crate) struct Plan {
    pub(crate) ops: Vec<Op>,
    pub(crate) strategy: Box<dyn Strategy>,
    /// Wait out the long quiet before the stop request lands unasked.
    pub(crate) patient: bool,
    /// However quiet the run is, the stop request does not land unasked before this time.
    pub(crate) quiet_from: Millis,
    pub(crate) watch: Watch,
    /// Put words to the events, for a report.
    pub(crate) narrated: bool,
    /// No stop request lands, and the run ends at this time.
    pub(crate) control: Option<Millis>,
}

impl Plan {
    pub(crate) fn following(ops: Vec<Op>) -> Plan {
        Plan {
            ops,
            strategy: Box::new(Pace::default()),
            patient: false,
            quiet_from: 0,
            watch: Watch::Nothing,
            narrated: false,
            control: None,
        }
    }
}
