//! Tells a destructor's call from any other. Only the stack shows the difference.

use std::backtrace::Backtrace;
use std::hint::black_box;
use std::sync::OnceLock;

/// Gives `None` if it cannot be told: optimising or stripping a build takes away such frames, or their names.
pub(super) fn in_destructor() -> Option<bool> {
    let is_seen = stack_has_destructor();
    (is_seen || stacks_show_destructors()).then_some(is_seen)
}

fn stack_has_destructor() -> bool {
    let stack = Backtrace::force_capture().to_string();
    ["core::ops::drop::Drop>::drop", "drop_in_place", "drop_glue"].iter().any(|name| stack.contains(name))
}

fn stacks_show_destructors() -> bool {
    static SHOWN: OnceLock<bool> = OnceLock::new();

    /// Its destructor ends in a call, so an optimiser leaves no frame of it.
    struct Probe;

    impl Drop for Probe {
        fn drop(&mut self) {
            black_box::<fn()>(|| _ = SHOWN.set(stack_has_destructor()))();
        }
    }

    if SHOWN.get().is_none() {
        black_box::<fn(Probe)>(drop)(Probe);
    }
    SHOWN.get() == Some(&true)
}
