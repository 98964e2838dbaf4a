//! Checks that a test or a fake adds to a run.

mod close;
mod expect;
mod item;
mod ledger;
mod work;

pub use close::{CloseCheck, InUse};
pub use expect::{Expectation, expect_before, expect_never_after, expect_once, expect_reached, expect_sequence, mark};
pub use item::Item;
pub use ledger::Ledger;
pub use work::{Work, WorkEvent, WorkFailed, WorkTally};

/// Names the first few of `items`, and counts the rest.
pub fn listed<T: std::fmt::Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let named: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
