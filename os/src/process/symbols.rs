//! The test binary defines these symbols, so its calls come here in place of libc. What the [`super::Interceptor`]
//! does not answer goes on to the kernel.

use std::os::unix::process::ExitStatusExt;

use libc::{c_int, pid_t};

use super::{INTERCEPTOR, real_group_of};

/// Reports a failure as libc does.
fn fail(errno: c_int) -> c_int {
    // SAFETY: libc gives the address of this thread's `errno`.
    unsafe { *libc::__errno_location() = errno };
    -1
}

fn intercept_kill(pid: pid_t, signal: c_int) -> Option<c_int> {
    Some(INTERCEPTOR.get()?.kill(pid, signal)?.map_or_else(fail, |()| 0))
}

#[unsafe(no_mangle)]
extern "C" fn kill(pid: pid_t, signal: c_int) -> c_int {
    // SAFETY: the system call takes no pointers.
    intercept_kill(pid, signal).unwrap_or_else(|| unsafe { libc::syscall(libc::SYS_kill, pid, signal) as c_int })
}

#[unsafe(no_mangle)]
extern "C" fn killpg(group: pid_t, signal: c_int) -> c_int {
    if group < 0 { fail(libc::EINVAL) } else { kill(-group, signal) }
}

#[unsafe(no_mangle)]
extern "C" fn raise(signal: c_int) -> c_int {
    // SAFETY: the system calls take no pointers.
    let real = || unsafe { libc::syscall(libc::SYS_tkill, libc::syscall(libc::SYS_gettid), signal) as c_int };
    intercept_kill(std::process::id() as pid_t, signal).unwrap_or_else(real)
}

#[unsafe(no_mangle)]
extern "C" fn getpgid(pid: pid_t) -> pid_t {
    INTERCEPTOR.get().and_then(|it| it.getpgid(pid)).map_or_else(|| real_group_of(pid), |it| it.unwrap_or_else(fail))
}

#[unsafe(no_mangle)]
extern "C" fn getpgrp() -> pid_t {
    getpgid(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn waitpid(pid: pid_t, status: *mut c_int, options: c_int) -> pid_t {
    let Some(result) = INTERCEPTOR.get().and_then(|it| it.waitpid(pid, options)) else {
        // SAFETY: the caller's pointer is passed on, and the other may be null.
        return unsafe { libc::wait4(pid, status, options, std::ptr::null_mut()) };
    };
    // SAFETY: the caller's pointer is null or valid.
    if let (Ok(Some((_, exit))), Some(status)) = (result, unsafe { status.as_mut() }) {
        *status = exit.into_raw();
    }
    result.map_or_else(fail, |ended| ended.map_or(0, |(pid, _)| pid))
}
