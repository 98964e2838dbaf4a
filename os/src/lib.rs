//! What winddown needs of the operating system: every `unsafe` call into libc, and every read of `/proc`.
//!
//! Where a system cannot do something, its function does nothing there. This package serves winddown's own, and may
//! change in any release.

#![allow(unsafe_code)]

#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64", not(miri)))]
pub mod clock;
mod exit;
#[cfg(unix)]
pub mod process;
#[cfg(all(target_os = "linux", not(loom)))]
mod sockets;
mod thread;
#[cfg(all(target_os = "linux", feature = "tree"))]
pub mod tree;

pub use exit::intercept_exit;
pub use sockets::BlackHole;
pub use thread::{CpuTimes, Thread};

#[cfg(not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64", not(miri))))]
#[allow(missing_docs)]
pub mod clock {
    pub fn freeze() {}
    pub fn set(_elapsed: u64) {}
    pub fn thaw() {}
    pub fn record_readers() {}
    pub fn take_readers() -> Vec<std::backtrace::Backtrace> {
        Vec::new()
    }
}

#[cfg(not(all(target_os = "linux", not(loom))))]
#[allow(missing_docs)]
mod sockets {
    pub struct BlackHole;

    impl BlackHole {
        pub fn new() -> Option<BlackHole> {
            None
        }

        pub fn cut_off(&self) {}
    }
}
