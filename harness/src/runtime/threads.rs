//! The real threads around a run: which of them its search has started, and whether they are at work.
//!
//! On Linux a thread inherits the name of the one that started it, and each worker's name is its own. One that takes
//! another name is known only by having appeared during the run.

use std::path::{Path, PathBuf};

pub(super) struct Thread {
    pub(super) id: u32,
    pub(super) name: String,
}

impl Thread {
    /// Every thread of the process. Only Linux tells.
    pub(super) fn all() -> Vec<Thread> {
        let folders = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        folders.filter_map(|folder| Thread::at(&folder.path())).collect()
    }

    /// Changes with the number of threads, and costs a fraction of [`Thread::all`].
    pub(super) fn tally() -> Option<u64> {
        #[cfg(target_os = "linux")]
        return std::fs::metadata("/proc/self/task").ok().map(|folder| std::os::unix::fs::MetadataExt::nlink(&folder));
        #[cfg(not(target_os = "linux"))]
        None
    }

    pub(super) fn current() -> Option<Thread> {
        Thread::at(&Path::new("/proc").join(std::fs::read_link("/proc/thread-self").ok()?))
    }

    fn at(folder: &Path) -> Option<Thread> {
        let name = String::from_utf8_lossy(&std::fs::read(folder.join("comm")).ok()?).trim_end().to_owned();
        Some(Thread { id: folder.file_name()?.to_str()?.parse().ok()?, name })
    }

    pub(super) fn ids() -> Vec<u32> {
        let folders = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()).collect()
    }

    pub(super) fn has_name_of(&self, worker: &Thread) -> bool {
        self.id != worker.id && self.name == worker.name
    }

    /// Whether it has taken another name since it was listed.
    pub(super) fn is_renamed(&self) -> bool {
        Thread::at(&self.folder()).is_some_and(|now| now.name != self.name)
    }

    /// Whether it is still waiting for a core to take its name on.
    pub(super) fn is_starting(&self, all: &[Thread]) -> bool {
        let nanoseconds_run = || self.read("schedstat")?.split(' ').next()?.parse::<u64>().ok();
        all.iter().any(|other| other.id != self.id && other.name == self.name)
            && self.read("syscall").is_some_and(|call| call.starts_with("running"))
            && nanoseconds_run().is_some_and(|time| time < 200_000)
    }

    pub(super) fn has_ended(&self) -> bool {
        !self.folder().exists()
    }

    /// False for one that has ended, or waits with no timeout on a lock or a channel: it will do nothing by itself.
    pub(super) fn is_at_work(&self) -> bool {
        let Some(call) = self.read("syscall") else { return !self.has_ended() };
        let words: Vec<&str> = call.split(' ').collect();
        !matches!(words[..], [number, _, _, _, "0x0", ..] if is_futex(number))
    }

    fn read(&self, file: &str) -> Option<String> {
        std::fs::read_to_string(self.folder().join(file)).ok()
    }

    fn folder(&self) -> PathBuf {
        format!("/proc/self/task/{}", self.id).into()
    }
}

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn is_futex(call: &str) -> bool {
    call.parse() == Ok(libc::SYS_futex)
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
fn is_futex(_call: &str) -> bool {
    false
}
