//! Which pids belong to a run.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use winddown_harness::fake::World;

use crate::kernel::{Kernel, Target, is_fake};

/// The pid that the test binary started with, where that is known.
static STARTED_AS: AtomicU32 = AtomicU32::new(0);

#[cfg(all(target_os = "linux", not(miri)))]
#[allow(unsafe_code)]
#[used]
// SAFETY: the function runs before `main`, and only stores a number.
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = {
    extern "C" fn note_pid() {
        STARTED_AS.store(std::process::id(), Relaxed);
    }
    note_pid
};

/// The run that this thread is in. A real fork inherits the thread's run, and is no part of it.
pub(super) fn current_run() -> Option<World> {
    [0, std::process::id()].contains(&STARTED_AS.load(Relaxed)).then(World::try_current)?
}

#[allow(unsafe_code)]
pub(super) fn real_group_of(pid: i32) -> i32 {
    // SAFETY: neither call takes a pointer. On Linux `getpgid` is a symbol of ours.
    unsafe {
        #[cfg(all(target_os = "linux", not(miri)))]
        return libc::syscall(libc::SYS_getpgid, pid) as i32;
        #[cfg(not(all(target_os = "linux", not(miri))))]
        return libc::getpgid(pid);
    }
}

/// What `pid` names, as `kill(2)` takes it, if the signal must stay inside this thread's run.
///
/// For any other pid this takes no lock, so that signalling one stays safe in a signal handler.
pub(super) fn resolve(pid: i32) -> Option<(Kernel, Target)> {
    let own = std::process::id() as i32;
    let target = match pid {
        _ if is_fake(pid) => Target::of_fake(pid),
        _ if pid == own => Target::Program,
        -1 => Target::Everyone,
        // A service leads its group, whether or not the test binary does.
        ..=0 if [0, -own, -real_group_of(0)].contains(&pid) => Target::OWN_GROUP,
        _ if pid == std::os::unix::process::parent_id() as i32 => Target::Parent,
        _ => return None,
    };
    current_run().map(|world| (Kernel::of(&world), target))
}
