//! Lets `libc::kill`, `killpg` and `getpgid` reach fakes, from code that knows nothing of them.
//!
//! The test binary defines these symbols, so its calls come here in place of libc. A real pid goes straight on to
//! the kernel.

#![allow(unsafe_code)]

use libc::{c_int, pid_t};

use super::kill::kernel_of;
use crate::Signal;

/// Reports a failure as libc does.
fn fail(errno: c_int) -> c_int {
    // SAFETY: libc gives the address of this thread's `errno`.
    unsafe { *libc::__errno_location() = errno };
    -1
}

#[unsafe(no_mangle)]
extern "C" fn kill(pid: pid_t, signal: c_int) -> c_int {
    match kernel_of(pid).map(|kernel| kernel.lock().kill(pid, Signal(signal), None)) {
        Some(result) => result.map_or_else(fail, |()| 0),
        // SAFETY: the system call takes no pointers.
        None => unsafe { libc::syscall(libc::SYS_kill, pid, signal) as c_int },
    }
}

#[unsafe(no_mangle)]
extern "C" fn killpg(group: pid_t, signal: c_int) -> c_int {
    if group < 0 { fail(libc::EINVAL) } else { kill(-group, signal) }
}

#[unsafe(no_mangle)]
extern "C" fn getpgid(pid: pid_t) -> pid_t {
    match kernel_of(pid).map(|kernel| kernel.lock().group_of(pid)) {
        Some(result) => result.unwrap_or_else(fail),
        // SAFETY: the system call takes no pointers.
        None => unsafe { libc::syscall(libc::SYS_getpgid, pid) as pid_t },
    }
}
