//! tokio's process API, over the fake in a run and over tokio outside one.

mod child;
mod command;
mod fake_child;
mod fake_end;
mod kill;
mod options;
mod pids;
mod pipes;
mod process_ref;
mod shutdown;

pub use child::Child;
pub use command::Command;
pub use kill::kill;
pub use pipes::{ChildStderr, ChildStdin, ChildStdout};

/// What stands behind a handle.
#[derive(Debug)]
enum Backing<Real, Fake> {
    Real(Real),
    Fake(Fake),
}
