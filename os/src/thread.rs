//! The real threads around a run: which of them its search has started, and whether they are at work.
//!
//! On Linux a thread inherits the name of the one that started it, and each worker's name is its own. One that takes
//! another name is known only by having appeared during the run.

use std::path::{Path, PathBuf};
use std::time::Duration;

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
const FUTEX: Option<i64> = Some(libc::SYS_futex);
#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
const FUTEX: Option<i64> = None;

/// What the scheduler has counted for one thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CpuTimes {
    /// How long it has run.
    pub running: Duration,
    /// How long it has been ready to run with no core to run on.
    pub queued: Duration,
}

impl CpuTimes {
    /// Those of this thread. Only Linux tells.
    pub fn current() -> Option<CpuTimes> {
        CpuTimes::at(Path::new("/proc/thread-self"))
    }

    pub(crate) fn at(thread: &Path) -> Option<CpuTimes> {
        let account = std::fs::read_to_string(thread.join("schedstat")).ok()?;
        let mut times = account.split(' ').map(|time| time.parse().ok().map(Duration::from_nanos));
        Some(CpuTimes { running: times.next()??, queued: times.next()?? })
    }
}

/// A thread of this process.
pub struct Thread {
    /// The kernel's id.
    pub id: u32,
    /// The name that it had when it was listed.
    pub name: String,
}

impl Thread {
    /// Every thread of the process. Only Linux tells.
    pub fn all() -> Vec<Thread> {
        threads_of("self").filter_map(|folder| Thread::at(&folder)).collect()
    }

    /// Changes with the number of threads, and costs a fraction of [`Thread::all`].
    pub fn tally() -> Option<u64> {
        #[cfg(target_os = "linux")]
        return std::fs::metadata("/proc/self/task").ok().map(|folder| std::os::unix::fs::MetadataExt::nlink(&folder));
        #[cfg(not(target_os = "linux"))]
        None
    }

    /// The calling thread.
    pub fn current() -> Option<Thread> {
        Thread::at(&Path::new("/proc").join(std::fs::read_link("/proc/thread-self").ok()?))
    }

    fn at(folder: &Path) -> Option<Thread> {
        let name = String::from_utf8_lossy(&std::fs::read(folder.join("comm")).ok()?).trim_end().to_owned();
        Some(Thread { id: folder.file_name()?.to_str()?.parse().ok()?, name })
    }

    /// The id of every thread of the process.
    pub fn ids() -> Vec<u32> {
        threads_of("self").filter_map(|folder| folder.file_name()?.to_str()?.parse().ok()).collect()
    }

    /// Whether it is another thread than `worker`, and has inherited its name.
    pub fn has_name_of(&self, worker: &Thread) -> bool {
        self.id != worker.id && self.name == worker.name
    }

    /// Whether it has taken another name since it was listed.
    pub fn is_renamed(&self) -> bool {
        Thread::at(&self.folder()).is_some_and(|now| now.name != self.name)
    }

    /// Whether it is still waiting for a core to take its name on.
    pub fn is_starting(&self, all: &[Thread]) -> bool {
        all.iter().any(|other| other.id != self.id && other.name == self.name)
            && self.read("syscall").is_some_and(|call| call.starts_with("running"))
            && CpuTimes::at(&self.folder()).is_some_and(|times| times.running < Duration::from_micros(200))
    }

    /// Whether it is gone.
    pub fn has_ended(&self) -> bool {
        !self.folder().exists()
    }

    /// False for one that has ended, or waits with no timeout on a lock or a channel: it will do nothing by itself.
    pub fn is_at_work(&self) -> bool {
        let Some(call) = self.read("syscall") else { return !self.has_ended() };
        let words: Vec<&str> = call.split(' ').collect();
        !matches!(words[..], [number, _, _, _, "0x0", ..] if FUTEX.is_some_and(|futex| number.parse() == Ok(futex)))
    }

    fn read(&self, file: &str) -> Option<String> {
        std::fs::read_to_string(self.folder().join(file)).ok()
    }

    fn folder(&self) -> PathBuf {
        format!("/proc/self/task/{}", self.id).into()
    }
}

/// The folder of each thread. A process that has ended has none.
pub(crate) fn threads_of(process: impl std::fmt::Display) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten().map(|entry| entry.path())
}
