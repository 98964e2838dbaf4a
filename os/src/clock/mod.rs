//! Makes `std::time::Instant` and `SystemTime` follow the virtual clock, on a thread that is inside a run.
//!
//! Without this, a drain loop that reads them would never see its deadline: a false alarm on correct code.
//! The test binary defines `clock_gettime`, which the standard library then calls in place of libc's.

mod readers;

use std::cell::Cell;
use std::sync::atomic::{AtomicPtr, Ordering};

use libc::{c_int, c_void, clockid_t, timespec};

pub use readers::take_readers;

#[derive(Clone, Copy)]
struct Virtual {
    monotonic: timespec,
    wall: timespec,
    elapsed: u64,
    /// Spares most readings a look at whether they are to be recorded.
    may_record: bool,
}

thread_local! {
    static CLOCK: Cell<Option<Virtual>> = const { Cell::new(None) };
}

type ClockGettime = unsafe extern "C" fn(clockid_t, *mut timespec) -> c_int;

/// # Safety
/// As for libc's `clock_gettime`.
unsafe fn real(clock: clockid_t, time: *mut timespec) -> c_int {
    static NEXT: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
    // SAFETY: the next definition of this symbol is libc's, which has this signature. A static binary has
    // none, and asks the kernel. The caller vouches for `time`.
    unsafe {
        let mut next = NEXT.load(Ordering::Relaxed);
        if next.is_null() {
            next = libc::dlsym(libc::RTLD_NEXT, c"clock_gettime".as_ptr());
            if next.is_null() {
                return libc::syscall(libc::SYS_clock_gettime, clock, time) as c_int;
            }
            NEXT.store(next, Ordering::Relaxed);
        }
        std::mem::transmute::<*mut c_void, ClockGettime>(next)(clock, time)
    }
}

/// # Safety
/// `time` must be valid for a write, as for libc's function.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    let (start, Virtual { elapsed, may_record, .. }) = match (CLOCK.get(), clock) {
        (Some(now), libc::CLOCK_MONOTONIC | libc::CLOCK_MONOTONIC_COARSE) => (now.monotonic, now),
        (Some(now), libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE) => (now.wall, now),
        // SAFETY: the caller's promise is passed on.
        _ => return unsafe { real(clock, time) },
    };
    if may_record {
        readers::on_reading();
    }
    let nanos = start.tv_nsec + (elapsed % 1000) as i64 * 1_000_000;
    let tv_sec = start.tv_sec + (elapsed / 1000) as i64 + nanos / 1_000_000_000;
    // SAFETY: the caller vouches for `time`.
    unsafe { *time = timespec { tv_sec, tv_nsec: nanos % 1_000_000_000 } };
    0
}

fn read(clock: clockid_t) -> timespec {
    let mut time = timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a live local. Calling our own definition also makes the linker keep it.
    unsafe { clock_gettime(clock, &mut time) };
    time
}

/// Stops this thread's clocks.
pub fn freeze() {
    let (monotonic, wall) = (read(libc::CLOCK_MONOTONIC), read(libc::CLOCK_REALTIME));
    CLOCK.set(Some(Virtual { monotonic, wall, elapsed: 0, may_record: readers::RECORDING.get() }));
}

/// Starts to record the stacks that read the frozen clock on this thread.
pub fn record_readers() {
    readers::RECORDING.set(true);
    CLOCK.set(CLOCK.get().map(|clock| Virtual { may_record: true, ..clock }));
    // The first reading shows what a call from the standard library looks like.
    let _ = std::time::Instant::now();
}

/// Moves the stopped clocks to `elapsed` milliseconds after the freeze.
pub fn set(elapsed: u64) {
    if let Some(clock) = CLOCK.get() {
        CLOCK.set(Some(Virtual { elapsed, ..clock }));
    }
}

/// Gives this thread the system's clocks again.
pub fn thaw() {
    CLOCK.set(None);
}
