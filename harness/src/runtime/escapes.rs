//! Ways in which a program leaves its run. Each is a limit of ours, and must not pass for a verdict on the program.

use std::cell::Cell;

use crate::rule::{Rule, Violation};
use crate::world::World;

thread_local! {
    /// It has no destructor, so it can still be read while the process exits.
    static IN_RUN: Cell<bool> = const { Cell::new(false) };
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

/// A paused clock does not wait for a thread, so a run that timed out beside one has shown nothing.
pub(super) fn excuse_timeout(world: &World) {
    let timed_out = |violation: &Violation| violation.rule == Rule::OVERRUN || violation.rule == Rule::HANG;
    if !world.with(|state| !state.real_time && state.violations.first().is_some_and(timed_out)) {
        return;
    }
    if started_threads().is_some_and(|threads| threads > 0) {
        let violation = Violation::new(Rule::UNSUPPORTED, "the run timed out beside a real thread that it had started").detail(
            "The paused clock jumps as soon as every task waits, whatever a thread is doing. Use `spawn_blocking`, which \
             holds the clock, or run on the real clock with `#[winddown::test(real_time)]`.",
        );
        world.with(|state| state.violations.insert(0, violation));
    }
}

/// On Linux a thread inherits the name of the one that started it, and each worker's name is its own.
fn started_threads() -> Option<usize> {
    let name = |thread: std::path::PathBuf| std::fs::read(thread.join("comm")).ok();
    let ours = name("/proc/thread-self".into())?;
    let threads = std::fs::read_dir("/proc/self/task").ok()?.flatten();
    threads.filter(|thread| name(thread.path()).as_ref() == Some(&ours)).count().checked_sub(1)
}
