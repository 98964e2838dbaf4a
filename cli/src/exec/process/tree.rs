//! Reads a process tree from `/proc`: who is in it, whether it is idle, how long it waited for a core.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Every live thread below one process, at roughly one moment.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    threads: Vec<Thread>,
}

#[derive(Debug, PartialEq, Eq)]
struct Thread {
    path: PathBuf,
    process: u32,
    asleep: bool,
    times: Times,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Times {
    on_core: Duration,
    queued: Duration,
}

impl Snapshot {
    pub fn below(root: u32) -> Self {
        let mut snapshot = Self::default();
        let mut unvisited = children(root);
        while let Some(process) = unvisited.pop() {
            for path in threads(process) {
                unvisited.extend(children_of_thread(&path));
                let asleep = match state(&path) {
                    None => continue,
                    // A zombie below the root is its parent's business. The root is about to report its own.
                    Some('Z') if !children(root).contains(&process) => continue,
                    // A main thread that has ended stays a zombie while the others run.
                    Some('Z') if threads(process).nth(1).is_some() => continue,
                    Some(state) => matches!(state, 'S' | 'T' | 't'),
                };
                let times = times(&path);
                snapshot.threads.push(Thread { path, process, asleep, times });
            }
        }
        snapshot
    }

    /// Whether no thread is running, waiting for a core or waiting for a disk.
    ///
    /// Two equal snapshots of which this holds prove a moment at which the whole tree slept.
    pub fn asleep(&self) -> bool {
        self.threads.iter().all(|thread| thread.asleep)
    }

    pub fn is_empty(&self) -> bool {
        self.threads.is_empty()
    }

    pub fn cpu_time(&self) -> Duration {
        self.threads.iter().map(|thread| thread.times.on_core).sum()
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

impl Delays {
    /// The total since the first call. Threads wait side by side, so each interval counts its longest wait.
    ///
    /// The serving thread's own waits count only if it was `holding` something back from the tree.
    pub fn update(&mut self, snapshot: &Snapshot, holding: bool) -> Duration {
        let own = times(Path::new("/proc/thread-self")).queued;
        let mut longest = Duration::ZERO;
        for thread in &snapshot.threads {
            let before = self.queued.insert(thread.path.clone(), thread.times.queued);
            longest = longest.max(thread.times.queued.saturating_sub(before.unwrap_or_default()));
        }
        if let Some(before) = self.own.replace(own) {
            self.total += if holding { longest.max(own.saturating_sub(before)) } else { longest };
        }
        self.total
    }
}

/// What a process has arranged for SIGTERM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignored,
    /// By a handler, or by blocking it for a `signalfd`.
    Caught,
}

impl Disposition {
    pub(super) fn of(process: u32) -> Disposition {
        let status = fs::read(format!("/proc/{process}/status")).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let is_in = |set: &str| {
            let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix(set)?.trim(), 16).ok());
            mask.is_some_and(|mask| mask & (1 << (nix::libc::SIGTERM - 1)) != 0)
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

pub fn children(process: u32) -> Vec<u32> {
    threads(process).flat_map(|thread| children_of_thread(&thread)).collect()
}

// A process can end between any two reads, so a file that cannot be read counts as empty.

fn threads(process: u32) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

fn children_of_thread(thread: &Path) -> Vec<u32> {
    numbers(&thread.join("children"))
}

fn state(thread: &Path) -> Option<char> {
    let stat = fs::read(thread.join("stat")).ok()?;
    // The state follows the name, which is in parentheses and may itself hold any byte.
    let name_end = stat.iter().rposition(|&byte| byte == b')')?;
    stat.get(name_end + 2).map(|&state| state.into())
}

fn times(thread: &Path) -> Times {
    match numbers(&thread.join("schedstat"))[..] {
        [on_core, queued, ..] => Times { on_core: Duration::from_nanos(on_core), queued: Duration::from_nanos(queued) },
        _ => Times::default(),
    }
}

fn numbers<T: std::str::FromStr>(file: &Path) -> Vec<T> {
    let text = fs::read_to_string(file).unwrap_or_default();
    text.split_ascii_whitespace().filter_map(|number| number.parse().ok()).collect()
}
