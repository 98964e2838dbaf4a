//! Finds, explains and replays shutdown races in unmodified tokio code.

pub use winddown_harness::*;
pub use winddown_macros::test;

pub mod manual;
