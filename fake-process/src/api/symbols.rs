//! Lets `libc::kill` and its relatives reach fakes, from code that knows nothing of them.
//!
//! The test binary defines these symbols, so its calls come here in place of libc. What does not concern a run goes
//! on to the kernel.

#![allow(unsafe_code)]

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use libc::{c_int, pid_t};

use super::pids::{current_run, real_group_of, resolve};
use crate::Signal;
use crate::kernel::{OWN_GROUP, Target};

/// Reports a failure as libc does.
fn fail(errno: c_int) -> c_int {
    // SAFETY: libc gives the address of this thread's `errno`.
    unsafe { *libc::__errno_location() = errno };
    -1
}

#[unsafe(no_mangle)]
extern "C" fn kill(pid: pid_t, signal: c_int) -> c_int {
    match resolve(pid).map(|(kernel, target)| kernel.lock().kill(target, Signal(signal), None)) {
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
extern "C" fn raise(signal: c_int) -> c_int {
    if current_run().is_some() {
        return kill(std::process::id() as pid_t, signal);
    }
    // SAFETY: the system calls take no pointers.
    unsafe { libc::syscall(libc::SYS_tkill, libc::syscall(libc::SYS_gettid), signal) as c_int }
}

#[unsafe(no_mangle)]
extern "C" fn getpgid(pid: pid_t) -> pid_t {
    if let Some((kernel, Target::Child(pid))) = resolve(pid) {
        return kernel.lock().group_of(pid).unwrap_or_else(fail);
    }
    match real_group_of(pid) {
        group if group >= 0 && group == real_group_of(0) && current_run().is_some() => OWN_GROUP,
        group => group,
    }
}

#[unsafe(no_mangle)]
extern "C" fn getpgrp() -> pid_t {
    getpgid(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn waitpid(pid: pid_t, status: *mut c_int, options: c_int) -> pid_t {
    // A run that describes no program can only mean its real children.
    let Some((kernel, target)) = resolve(pid).filter(|(kernel, _)| !kernel.lock().programs.is_empty()) else {
        // SAFETY: the caller's pointer is passed on, and the other may be null.
        return unsafe { libc::wait4(pid, status, options, std::ptr::null_mut()) };
    };
    let result = kernel.lock().wait_for(target, options);
    // SAFETY: the caller's pointer is null or valid.
    if let (Ok(Some((_, exit))), Some(status)) = (result, unsafe { status.as_mut() }) {
        *status = ExitStatus::from(exit).into_raw();
    }
    result.map_or_else(fail, |ended| ended.map_or(0, |(pid, _)| pid))
}
