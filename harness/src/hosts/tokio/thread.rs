//! What a thread needs while it hosts a run on tokio.

use std::cell::Cell;

use tokio::runtime::Builder;

use super::{assumptions, panics, tasks};
use crate::hosts::panic_hook;
use crate::model::{Profile, Rule};
use crate::world::{Entered, HostHooks, World, set_current};

pub(in crate::hosts) const HOOKS: HostHooks =
    HostHooks { task_name: tasks::current_name, on_panic: panics::record, switch_threads: None };

thread_local! {
    /// It has no destructor, so it can still be read while the process exits.
    static IS_HOSTING: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn is_hosting() -> bool {
    IS_HOSTING.get()
}

/// While this lives, the thread is in the run: its tasks are listed, its panics are caught, std's clock is the run's,
/// and `process::exit` fails the test binary, which it would otherwise end with what looks like a pass.
pub(in crate::hosts) struct HostingThread {
    _entered: Entered,
}

impl HostingThread {
    pub(in crate::hosts) fn begin(world: &World, profile: &Profile) -> HostingThread {
        panic_hook::install();
        panics::forget_earlier_runs();
        winddown_os::intercept_exit(object_to_exit);
        tasks::begin(world);
        IS_HOSTING.set(true);
        if profile.owns_clock {
            winddown_os::clock::freeze();
        }
        HostingThread { _entered: Entered::new(Some(world.clone())) }
    }
}

impl Drop for HostingThread {
    fn drop(&mut self) {
        winddown_os::clock::thaw();
        IS_HOSTING.set(false);
        tasks::end();
    }
}

fn object_to_exit() -> Option<String> {
    let message = "the program called `process::exit`, which ends every test in this binary.\n\
                   Return instead, call `winddown::platform::exit`, or test the built program with `winddown exec`.";
    is_hosting().then(|| format!("{}: {message}", Rule::UNSUPPORTED))
}

/// A runtime that polls its `block_on` future between any two tasks.
pub(in crate::hosts) fn runtime_builder(world: &World, profile: &Profile) -> Builder {
    let (mut builder, world) = (assumptions::paused(), world.clone());
    builder.start_paused(profile.owns_clock);
    if profile.has_unseen_io {
        builder.enable_all();
    }
    // `spawn_blocking` threads belong to the run too.
    #[cfg(not(loom))]
    builder.on_thread_start(move || drop(set_current(Some(world.clone()))));
    builder
}
