//! Signals, process groups and waits: the real ones, and a way to answer libc's in their place.

#[cfg(all(target_os = "linux", not(miri)))]
mod symbols;

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::RawFd;
use std::process::ExitStatus;
use std::sync::OnceLock;

/// A result or an `errno`, or `None` for a call that goes on to the kernel.
pub type Intercepted<T> = Option<Result<T, i32>>;

/// Answers calls into libc, from code that knows nothing of it. Only Linux lets it.
pub trait Interceptor: Sync {
    /// Also `killpg` and `raise`.
    fn kill(&self, pid: i32, signal: i32) -> Intercepted<()>;
    /// Also `getpgrp`.
    fn getpgid(&self, pid: i32) -> Intercepted<i32>;
    /// Gives the child that has ended, if one has.
    fn waitpid(&self, pid: i32, options: i32) -> Intercepted<Option<(i32, ExitStatus)>>;
}

static INTERCEPTOR: OnceLock<&dyn Interceptor> = OnceLock::new();
static STARTED_AS: OnceLock<u32> = OnceLock::new();

/// Installs an [`Interceptor`](crate::process::Interceptor) before `main`.
#[macro_export]
macro_rules! intercept_from_start {
    ($interceptor:expr) => {
        #[allow(unsafe_code)]
        #[used]
        // SAFETY: the function only stores a reference and a number.
        #[cfg_attr(all(target_os = "linux", not(miri)), unsafe(link_section = ".init_array"))]
        static AT_START: extern "C" fn() = {
            extern "C" fn install() {
                $crate::process::install(&$interceptor);
            }
            install
        };
    };
}

/// Only the first call counts.
pub fn install(interceptor: &'static dyn Interceptor) {
    let _ = (INTERCEPTOR.set(interceptor), STARTED_AS.set(std::process::id()));
}

/// Whether this process is a fork of the one that installed the interceptor.
pub fn is_fork() -> bool {
    STARTED_AS.get().is_some_and(|pid| *pid != std::process::id())
}

/// `kill(2)`.
pub fn kill(pid: i32, signal: i32) -> io::Result<()> {
    // SAFETY: the call takes no pointers.
    if unsafe { libc::kill(pid, signal) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// `getpgid(2)`, past the interceptor.
pub fn real_group_of(pid: i32) -> i32 {
    // SAFETY: neither call takes a pointer. On Linux `getpgid` is a symbol of ours.
    unsafe {
        #[cfg(all(target_os = "linux", not(miri)))]
        return libc::syscall(libc::SYS_getpgid, pid) as i32;
        #[cfg(not(all(target_os = "linux", not(miri))))]
        return libc::getpgid(pid);
    }
}

/// The device and inode behind a descriptor, unless it is closed.
pub fn file_identity(fd: RawFd) -> Option<impl Eq> {
    let mut stat = MaybeUninit::uninit();
    // SAFETY: `fstat` takes any number, and fills the buffer if it succeeds.
    let stat = unsafe { (libc::fstat(fd, stat.as_mut_ptr()) == 0).then(|| stat.assume_init()) }?;
    Some((stat.st_dev, stat.st_ino))
}
