//! Finds the crates that read the standard clock during a run, as any timer crate does to set a timer.

use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};

/// How many different stacks are kept.
const MOST_READERS: usize = 256;
/// How many frames lead from here to the caller of `clock_gettime`.
const TO_CALLER: usize = 3;

struct Reader {
    /// The innermost return addresses.
    frames: [*mut libc::c_void; 10],
    stack: Backtrace,
}

thread_local! {
    pub(super) static RECORDING: Cell<bool> = const { Cell::new(false) };
    static READERS: RefCell<Vec<Reader>> = const { RefCell::new(Vec::new()) };
}

#[inline(never)]
pub(super) fn on_reading() {
    if !RECORDING.replace(false) {
        return;
    }
    let mut frames = [std::ptr::null_mut(); 10];
    // SAFETY: the buffer has the length given.
    unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as libc::c_int) };
    // An allocator may read the clock too, and must not be entered again.
    let is_new = READERS.with_borrow(|readers| {
        readers.first().is_none_or(|first| first.frames[..TO_CALLER] == frames[..TO_CALLER])
            && readers.len() < MOST_READERS
            && readers.iter().all(|known| known.frames != frames)
    });
    if is_new {
        READERS.with_borrow_mut(|readers| readers.push(Reader { frames, stack: Backtrace::force_capture() }));
    }
    RECORDING.set(true);
}

/// Stops recording, and gives each different stack.
pub fn take_readers() -> Vec<Backtrace> {
    RECORDING.set(false);
    READERS.take().into_iter().skip(1).map(|reader| reader.stack).collect()
}
