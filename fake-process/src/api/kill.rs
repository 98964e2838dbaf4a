//! Signalling by pid.

use std::io;
use std::panic::Location;

use super::pids::resolve;
use crate::Signal;

/// Sends a signal as `kill(2)` does: to a process, or to the group that a negative `pid` names.
///
/// It reaches fakes and real processes alike, and puts the caller's line into the story. On Linux, `libc::kill`,
/// `libc::killpg` and the crates built on them reach fakes too.
///
/// In a run, a signal to the program itself or to its group goes to its listeners and its fake children.
#[track_caller]
pub fn kill(pid: i32, signal: impl Into<Signal>) -> io::Result<()> {
    let signal = signal.into();
    if let Some((kernel, target)) = resolve(pid) {
        return kernel.kill(target, signal, Some(Location::caller())).map_err(io::Error::from_raw_os_error);
    }
    winddown_os::process::kill(pid, signal.0)
}
