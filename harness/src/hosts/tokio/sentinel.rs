//! Tells, on stable tokio, whether a task ran between two polls of the `block_on` future.
//!
//! The sentinel is a task that does nothing. While it is queued, each pass of tokio's loop polls exactly one task:
//! the sentinel or one of the program's. If it comes up straight after being queued, nothing else was runnable.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Poll, Waker};

/// The sentinel is the only task spawned from this file, which is how tokio's hooks tell it from the program's.
#[cfg(tokio_unstable)]
pub(in crate::hosts) const FILE: &str = file!();

#[derive(Default)]
struct Signals {
    queued: AtomicBool,
    waker: OnceLock<Waker>,
}

#[derive(Default)]
pub(in crate::hosts) struct Sentinel {
    task: Option<Arc<Signals>>,
    /// The program's polls since the sentinel was queued.
    ahead: u32,
    /// Something may have joined the queue behind it.
    overtaken: bool,
    /// It was queued, and has not been seen to run.
    awaited: bool,
}

pub(in crate::hosts) enum Ran {
    Task,
    /// The sentinel, after this many tasks.
    Sentinel {
        round: u32,
        idle: bool,
    },
}

impl Sentinel {
    pub(in crate::hosts) fn tasks(&self) -> usize {
        self.task.is_some() as usize
    }

    pub(in crate::hosts) fn is_awaited(&self) -> bool {
        self.awaited
    }

    /// Puts the sentinel at the back of the run queue, unless it is in it.
    pub(in crate::hosts) fn queue(&mut self) {
        self.awaited = true;
        let Some(signals) = &self.task else { return self.spawn() };
        self.overtaken = signals.queued.swap(true, Relaxed);
        if !self.overtaken {
            self.ahead = 0;
            if let Some(waker) = signals.waker.get() {
                waker.wake_by_ref();
            }
        }
    }

    /// What ran in the latest pass. Unless the sentinel was queued, that may also have been nothing.
    pub(in crate::hosts) fn ran(&mut self) -> Ran {
        if self.awaited && self.task.as_ref().is_some_and(|signals| !signals.queued.load(Relaxed)) {
            self.awaited = false;
            return Ran::Sentinel { round: self.ahead, idle: !self.overtaken };
        }
        self.ahead = self.ahead.saturating_add(1);
        self.overtaken = true;
        Ran::Task
    }

    fn spawn(&mut self) {
        let signals = Arc::new(Signals { queued: AtomicBool::new(true), waker: OnceLock::new() });
        (self.task, self.ahead, self.overtaken) = (Some(signals.clone()), 0, false);
        tokio::spawn(poll_fn(move |cx| {
            signals.waker.get_or_init(|| cx.waker().clone());
            signals.queued.store(false, Relaxed);
            Poll::<()>::Pending
        }));
    }
}
