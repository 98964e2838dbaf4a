//! A drop-in for tokio that lets winddown decide the order of your tasks.
//!
//! Rename the dependency, and keep its features:
//!
//! ```toml
//! [dependencies]
//! tokio = { package = "winddown-tokio", version = "0.1", features = ["full"] }
//! ```
//!
//! In a production build this crate is `pub use tokio::*`. A dev-dependency on `winddown` switches the simulation on.
//! Even then, everything is passed straight to tokio on a thread that is not inside a winddown run.

pub use tokio::*;

/// tokio itself, for the rare type that another crate must be given unwrapped, such as an `Arc<Mutex<T>>`.
#[doc(no_inline)]
pub use tokio as real;

#[cfg(all(feature = "simulation", feature = "renamed"))]
mod branches;
#[cfg(all(feature = "simulation", feature = "renamed"))]
mod older;
#[cfg(all(feature = "simulation", feature = "renamed"))]
mod preempt;
#[cfg(all(feature = "simulation", feature = "renamed"))]
pub mod sync;
#[cfg(all(feature = "simulation", feature = "renamed"))]
pub mod task;

#[cfg(all(feature = "simulation", feature = "renamed"))]
pub use task::spawn;

#[cfg(all(feature = "simulation", feature = "renamed"))]
#[doc(hidden)]
pub mod __private {
    pub use crate::branches::first_branch;
    pub use crate::preempt::{Joining, Selecting};
}

/// tokio's child processes. Inside a run they are the fakes that the test describes with `winddown::process`.
#[cfg(all(feature = "simulation", feature = "renamed", not(loom)))]
pub mod process {
    pub use winddown_process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
}

/// tokio's signals. Inside a run they are those that the test or its platform sends.
#[cfg(all(feature = "simulation", feature = "renamed", not(loom)))]
pub mod signal {
    #[cfg(windows)]
    pub use tokio::signal::windows;
    pub use winddown_fakes::signal::ctrl_c;
    #[cfg(unix)]
    pub use winddown_fakes::signal::unix;
}
