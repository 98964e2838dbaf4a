//! Event listeners and drains.

mod backoff_outlives_grace;
mod batch_not_flushed;
mod close_emits_events;
mod counted_after_spawn;
mod missed_stop_notice;
mod select_drops_work;
mod snapshot_drain;
mod spare_sender;

use std::time::Duration;

use winddown_fakes::Source;
use winddown_harness::Ledger;

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[
    snapshot_drain::ENTRY,
    close_emits_events::ENTRY,
    counted_after_spawn::ENTRY,
    batch_not_flushed::ENTRY,
    missed_stop_notice::ENTRY,
    spare_sender::ENTRY,
    select_drops_work::ENTRY,
    backoff_outlives_grace::ENTRY,
];

const GRACE: Duration = Duration::from_secs(10);

/// Three events, and a ledger in which the program owes each one that it is given.
fn owed_events() -> (Source<u32>, Ledger) {
    let (events, ledger) = (Source::new("events"), Ledger::new("ledger"));
    events.emit_all(1..=3);
    let owed = ledger.clone();
    events.on_delivery(move |event| owed.accept(*event));
    (events, ledger)
}
