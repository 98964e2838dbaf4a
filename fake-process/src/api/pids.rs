//! Which pids belong to a run, and how `libc::kill` and its relatives reach them.

use std::process::ExitStatus;

use winddown_harness::fake::World;
use winddown_os::process::{Intercepted, Interceptor, is_fork, real_group_of};

use crate::Signal;
use crate::kernel::{Kernel, OWN_GROUP, Target, is_fake};

struct CurrentRun;

winddown_os::intercept_from_start!(CurrentRun);

impl Interceptor for CurrentRun {
    fn kill(&self, pid: i32, signal: i32) -> Intercepted<()> {
        resolve(pid).map(|(kernel, target)| kernel.kill(target, Signal(signal), None))
    }

    fn getpgid(&self, pid: i32) -> Intercepted<i32> {
        if let Some((kernel, Target::Child(pid))) = resolve(pid) {
            return Some(kernel.lock().group_of(pid));
        }
        (real_group_of(pid) == real_group_of(0) && current_run().is_some()).then_some(Ok(OWN_GROUP))
    }

    fn waitpid(&self, pid: i32, options: i32) -> Intercepted<Option<(i32, ExitStatus)>> {
        // A run that describes no program can only mean its real children.
        let (kernel, target) = resolve(pid).filter(|(kernel, _)| !kernel.lock().programs.is_empty())?;
        Some(kernel.lock().wait_for(target, options).map(|ended| ended.map(|(pid, exit)| (pid, exit.into()))))
    }
}

/// The run that this thread is in. A real fork inherits the thread's run, and is no part of it.
fn current_run() -> Option<World> {
    (!is_fork()).then(World::try_current)?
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
