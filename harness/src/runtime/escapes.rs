//! Ways in which a program leaves its run. Each is a limit of ours, and must not pass for a verdict on the program.

use std::cell::Cell;

#[cfg(unix)]
use crate::rule::Rule;

thread_local! {
    /// It has no destructor, so it can still be read while the process exits.
    static IN_RUN: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread hosts a run.
pub(super) fn is_in_run() -> bool {
    IN_RUN.get()
}

/// While this lives, `process::exit` on this thread fails the test binary. It would otherwise end it early, and with
/// status 0 look like a pass.
pub(super) struct ExitGuard(());

impl ExitGuard {
    pub(super) fn new() -> ExitGuard {
        #[cfg(unix)]
        install_exit_handler();
        IN_RUN.set(true);
        ExitGuard(())
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        IN_RUN.set(false);
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn install_exit_handler() {
    extern "C" fn at_exit() {
        use std::io::Write;
        if IN_RUN.get() {
            let message = "the program called `process::exit`, which ends every test in this binary.\n\
                           Return instead, call `winddown::platform::exit`, or test the built program with `winddown exec`.";
            // Straight to the terminal: the test runner will not live to show what it has captured.
            let _ = writeln!(std::io::stderr(), "\n{}: {message}", Rule::UNSUPPORTED);
            // SAFETY: `_exit` may be called at any time, and is the one way to change the status from here.
            unsafe { libc::_exit(101) }
        }
    }
    static INSTALLED: std::sync::Once = std::sync::Once::new();
    // SAFETY: `at_exit` is a plain function that does not unwind.
    INSTALLED.call_once(|| _ = unsafe { libc::atexit(at_exit) });
}
