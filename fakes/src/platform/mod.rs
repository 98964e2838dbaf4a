//! Where a service is deployed, and so how it is stopped.
//!
//! ```
//! # mod winddown { pub use {winddown_fakes::*, winddown_harness::*}; }
//! use std::time::Duration;
//! use winddown::platform::Platform;
//! use winddown::signal::{self, Sig};
//!
//! winddown::check(|| async {
//!     let platform = Platform::kubernetes().pre_stop(Duration::from_secs(5)).stop_signal(Sig::Int);
//!     platform.run(async { signal::ctrl_c().await.unwrap() }).await;
//! });
//! ```
//!
//! For a platform called `kubernetes`, the steps are `kubernetes.signal` (when the signal does not come with the
//! stop request), `kubernetes.withdraw`, `kubernetes.repeat` and `kubernetes.sigkill`. The event is `program.exit`.

#[cfg(feature = "serde")]
mod deserialize;
mod instance;
pub mod rules;
mod run;
mod sequence;
mod settings;
mod text;

pub use instance::{Instance, RoutedRequest};
pub use run::{Ended, exit};
pub use settings::Platform;
pub use text::ParsePlatformError;
