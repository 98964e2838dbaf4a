//! Reads a process tree from `/proc`: who is in it, whether it is idle, how long it waited for a core.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::thread::{CpuTimes, threads_of};

/// This binary. Its path is gone if a build has replaced it since, and this link is not.
pub const OWN_BINARY: &str = "/proc/self/exe";

/// Every live thread below one process, at roughly one moment.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    threads: Vec<Thread>,
}

#[derive(Debug, PartialEq, Eq)]
struct Thread {
    path: PathBuf,
    process: u32,
    /// The letter by which the kernel tells what it is doing.
    state: char,
    times: CpuTimes,
}

impl Snapshot {
    /// Leaves out `root` itself.
    pub fn below(root: u32) -> Self {
        let mut snapshot = Self::default();
        let mut unvisited = children(root);
        while let Some(process) = unvisited.pop() {
            for path in threads_of(process) {
                unvisited.extend(children_of_thread(&path));
                let state = match state(&path) {
                    None => continue,
                    // A zombie below the root is its parent's business. The root is about to report its own.
                    Some('Z') if !children(root).contains(&process) => continue,
                    // A main thread that has ended stays a zombie while the others run.
                    Some('Z') if threads_of(process).nth(1).is_some() => continue,
                    Some(state) => state,
                };
                let times = CpuTimes::at(&path).unwrap_or_default();
                snapshot.threads.push(Thread { path, process, state, times });
            }
        }
        snapshot
    }

    /// Whether no thread is running, waiting for a core or waiting for a disk.
    ///
    /// Two equal snapshots of which this holds prove a moment at which the whole tree slept.
    pub fn asleep(&self) -> bool {
        self.threads.iter().all(|thread| matches!(thread.state, 'S' | 'T' | 't'))
    }

    /// Whether nothing lives below the root.
    pub fn is_empty(&self) -> bool {
        self.threads.is_empty()
    }

    /// How long the live threads have run.
    pub fn cpu_time(&self) -> Duration {
        self.threads.iter().map(|thread| thread.times.running).sum()
    }

    /// The command line of each process.
    pub fn commands(&self) -> Vec<String> {
        let processes = self.threads.chunk_by(|one, next| one.process == next.process);
        let lines = processes.filter_map(|threads| fs::read(threads[0].path.join("cmdline")).ok());
        lines
            .filter(|line| !line.is_empty())
            .map(|line| String::from_utf8_lossy(&line).replace('\0', " ").trim_end().to_owned())
            .collect()
    }
}

/// Adds up the time that a busy machine took from a tree, and from the thread that serves it.
#[derive(Debug, Default)]
pub struct Delays {
    queued: HashMap<PathBuf, Duration>,
    own: Option<Duration>,
    total: Duration,
}

/// What to make of the time that the serving thread waited for a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnWaits {
    /// It may have been holding something back from the tree.
    Count,
    /// The tree was not waiting for it.
    Ignore,
}

impl Delays {
    /// The total since the first call. Threads wait side by side, so each interval counts its longest wait.
    pub fn update(&mut self, snapshot: &Snapshot, own_waits: OwnWaits) -> Duration {
        let own = CpuTimes::current().unwrap_or_default().queued;
        let mut longest = Duration::ZERO;
        for thread in &snapshot.threads {
            let before = self.queued.insert(thread.path.clone(), thread.times.queued);
            longest = longest.max(thread.times.queued.saturating_sub(before.unwrap_or_default()));
        }
        if let Some(before) = self.own.replace(own) {
            self.total += if own_waits == OwnWaits::Count { longest.max(own.saturating_sub(before)) } else { longest };
        }
        self.total
    }
}

/// What a process has arranged for SIGTERM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// Nothing, so it dies.
    Default,
    /// The kernel drops the signal.
    Ignored,
    /// By a handler, or by blocking it for a `signalfd`.
    Caught,
}

impl Disposition {
    /// As it is now.
    pub fn of(process: u32) -> Disposition {
        let status = fs::read(format!("/proc/{process}/status")).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let is_in = |set: &str| {
            let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix(set)?.trim(), 16).ok());
            mask.is_some_and(|mask| mask & (1 << (libc::SIGTERM - 1)) != 0)
        };
        if is_in("SigCgt:") || is_in("SigBlk:") {
            Disposition::Caught
        } else if is_in("SigIgn:") {
            Disposition::Ignored
        } else {
            Disposition::Default
        }
    }
}

/// Fails on a kernel where no tree can be read.
pub fn check_support() -> io::Result<()> {
    let is_listed = Path::new("/proc/thread-self/children").exists();
    is_listed.then_some(()).ok_or_else(|| io::Error::other("this kernel does not list child processes in /proc"))
}

/// The children of every thread of a process.
pub fn children(process: u32) -> Vec<u32> {
    threads_of(process).flat_map(|thread| children_of_thread(&thread)).collect()
}

// A process can end between any two reads, so a file that cannot be read counts as empty.

fn children_of_thread(thread: &Path) -> Vec<u32> {
    let list = fs::read_to_string(thread.join("children")).unwrap_or_default();
    list.split_ascii_whitespace().filter_map(|child| child.parse().ok()).collect()
}

fn state(thread: &Path) -> Option<char> {
    let stat = fs::read(thread.join("stat")).ok()?;
    // The state follows the name, which is in parentheses and may itself hold any byte.
    let name_end = stat.iter().rposition(|&byte| byte == b')')?;
    stat.get(name_end + 2).map(|&state| state.into())
}
