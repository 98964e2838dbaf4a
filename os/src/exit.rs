//! Turns a call of `process::exit` into a failure.

/// When the process exits, `objection` is called on the exiting thread. If it gives a message, that is printed and the
/// status becomes 101. Only the first call counts.
pub fn intercept_exit(objection: fn() -> Option<String>) {
    #[cfg(unix)]
    {
        use std::io::Write;
        static OBJECTION: std::sync::OnceLock<fn() -> Option<String>> = std::sync::OnceLock::new();

        extern "C" fn at_exit() {
            if let Some(message) = OBJECTION.get().and_then(|objection| objection()) {
                // Straight to the terminal: the test runner will not live to show what it has captured.
                let _ = writeln!(std::io::stderr(), "\n{message}");
                // SAFETY: `_exit` may be called at any time, and is the one way to change the status from here.
                unsafe { libc::_exit(101) }
            }
        }
        if OBJECTION.set(objection).is_ok() {
            // SAFETY: `at_exit` is a plain function that does not unwind.
            unsafe { libc::atexit(at_exit) };
        }
    }
    let _ = objection;
}
