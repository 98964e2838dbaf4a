//! Signalling by pid.

use std::io;
use std::panic::Location;

use winddown_harness::fake::World;

use crate::Signal;
use crate::kernel::{Kernel, is_fake};

/// Sends a signal as `kill(2)` does: to a process, or to the group that a negative `pid` names.
///
/// It reaches fakes and real processes alike, and puts the caller's line into the story. On Linux, `libc::kill`,
/// `libc::killpg` and the crates built on them reach fakes too.
#[track_caller]
pub fn kill(pid: i32, signal: impl Into<Signal>) -> io::Result<()> {
    let signal = signal.into();
    if let Some(kernel) = kernel_of(pid) {
        return kernel.lock().kill(pid, signal, Some(Location::caller())).map_err(io::Error::from_raw_os_error);
    }
    #[allow(unsafe_code)]
    // SAFETY: the call takes no pointers.
    let result = unsafe { libc::kill(pid, signal.0) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// For a real pid this touches nothing, so that signalling one stays safe in a signal handler.
pub(super) fn kernel_of(pid: i32) -> Option<Kernel> {
    is_fake(pid).then(World::try_current)?.map(|world| Kernel::of(&world))
}
