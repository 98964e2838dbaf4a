//! Ways in which a program leaves its run. Each is a limit of ours, and must not pass for a verdict on the program.

use std::cell::Cell;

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
        winddown_os::intercept_exit(object_to_exit);
        IN_RUN.set(true);
        ExitGuard(())
    }
}

impl Drop for ExitGuard {
    fn drop(&mut self) {
        IN_RUN.set(false);
    }
}

fn object_to_exit() -> Option<String> {
    let message = "the program called `process::exit`, which ends every test in this binary.\n\
                   Return instead, call `winddown::platform::exit`, or test the built program with `winddown exec`.";
    IN_RUN.get().then(|| format!("{}: {message}", Rule::UNSUPPORTED))
}
