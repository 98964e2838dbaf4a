//! Finds, explains and replays shutdown races in unmodified tokio code.

#[doc(inline)]
pub use winddown_broker as broker;
pub use winddown_broker::Queue;
pub use winddown_harness::*;
#[cfg(feature = "http")]
#[doc(inline)]
pub use winddown_http as http;
pub use winddown_macros::test;
#[doc(inline)]
pub use winddown_process as process;
#[cfg(feature = "scenarios")]
#[doc(inline)]
pub use winddown_scenarios as scenarios;

pub mod manual;
