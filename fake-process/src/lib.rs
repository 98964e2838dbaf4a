//! Fake child processes, behind tokio's process API.
//!
//! [`Command`], [`Child`] and the three pipes stand in for those of `tokio::process`. In a run they spawn what the
//! test has described with a [`Program`], and never a real process. Outside a run they do the real thing.
//!
//! The fake models Unix. On other systems this crate only re-exports tokio's types.

// `--cfg loom` takes the process API out of tokio.
#![cfg(not(loom))]

#[cfg(unix)]
mod api;
#[cfg(unix)]
mod behaviour;
#[cfg(unix)]
mod kernel;
#[cfg(unix)]
mod program;
#[cfg(unix)]
mod record;
pub mod rules;
#[cfg(all(unix, feature = "proptest"))]
pub mod strategies;

#[cfg(not(unix))]
pub use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
#[cfg(unix)]
pub use {
    api::{Child, ChildStderr, ChildStdin, ChildStdout, Command, kill},
    behaviour::{
        Action, Behaviour, Ending, Exit, ParseBehaviourError, Reach, Signal, SpawnError, Stream, Trigger, model,
    },
    program::Program,
    record::Spawn,
};
