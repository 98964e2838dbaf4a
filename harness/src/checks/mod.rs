//! Checks that a test or a fake adds to a run.

mod close;
mod exit_status;
mod expect;
mod item;
mod ledger;
mod work;

pub use close::{CloseCheck, InUse};
pub use exit_status::ExitStatus;
pub use expect::{expect_before, expect_never_after, expect_once, expect_reached, expect_sequence, mark};
pub use item::Item;
pub use ledger::Ledger;
pub use work::{Work, WorkEvent, WorkFailed, WorkTally};
