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
    let threads = thread_names();
    // On Linux a thread inherits the name of the one that started it, and each worker's name is its own.
    let ours = thread_name("/proc/thread-self".into());
    if threads.iter().filter(|name| Some(*name) == ours.as_ref()).count() > 1 {
        let violation = Violation::new(Rule::UNSUPPORTED, "the run timed out beside a real thread that it had started").detail(
            "The paused clock jumps as soon as every task waits, whatever a thread is doing. Use `spawn_blocking`, which \
             holds the clock, for work that ends by itself. Otherwise run on the real clock with `#[winddown::test(real_time)]`.",
        );
        world.with(|state| state.violations.insert(0, violation));
    } else if let Some(timer) = FOREIGN_TIMERS.iter().find(|timer| threads.iter().any(|name| name == *timer)) {
        // One such thread serves the whole process, so it may be another test's, and the verdict must not rest on it.
        world.note(format!(
            "this process uses `{timer}`, whose timers ignore the paused clock. If the stop waits for one, this is no \
             bug: give the program a tokio timer, or use `#[winddown::test(real_time)]`"
        ));
    }
}

/// Crates that keep time on a thread of their own, which bears their name.
const FOREIGN_TIMERS: [&str; 2] = ["futures-timer", "async-io"];

/// Only Linux tells.
fn thread_names() -> Vec<String> {
    let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    threads.filter_map(|thread| thread_name(thread.path())).collect()
}

fn thread_name(thread: std::path::PathBuf) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(thread.join("comm")).ok()?).trim_end().to_owned())
}
