//! How this same binary is started in one of its helper roles, and how a helper talks to winddown.

use std::io;
use std::process::Command;

/// The hidden subcommand that takes a [`super::Helper`].
pub const SUBCOMMAND: &str = "exec-helper";

pub fn command(role: &str) -> Command {
    let mut command = Command::new(winddown_os::tree::OWN_BINARY);
    command.args([SUBCOMMAND, role]);
    command
}

/// Each message is one JSON value on a line.
pub fn encode(message: &impl serde::Serialize) -> io::Result<Vec<u8>> {
    Ok((serde_json::to_string(message)? + "\n").into())
}

pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
