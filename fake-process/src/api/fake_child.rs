//! The program's handle on a fake process.

use std::future::poll_fn;
use std::io;
use std::process::ExitStatus;
use std::task::{Poll, ready};
use std::time::Duration;

use winddown_harness::fake::Site;

use super::link::{Link, Waiting};
use crate::kernel::Target;
use crate::{Exit, Signal};

/// After this many checks at one instant, the caller is taken to be in a loop that never yields.
const PATIENT_CHECKS: u32 = 3;

#[derive(Debug)]
pub(super) struct FakeChild {
    link: Link,
    spawned_at: Site,
    kill_on_drop: bool,
    reaped: Option<Exit>,
    /// The instant of the last check, and how many there have been at it.
    checks: (Duration, u32),
}

impl FakeChild {
    pub(super) fn new(link: Link, spawned_at: Site, kill_on_drop: bool) -> FakeChild {
        FakeChild { link, spawned_at, kill_on_drop, reaped: None, checks: (Duration::ZERO, 0) }
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.reaped.is_none().then_some(self.link.pid as u32)
    }

    pub(super) fn signal(&self, signal: Signal, site: Site) -> io::Result<()> {
        match self.reaped {
            Some(_) => Ok(()),
            None => self
                .link
                .kernel
                .lock()
                .kill(Target::Child(self.link.pid), signal, Some(site))
                .map_err(io::Error::from_raw_os_error),
        }
    }

    pub(super) fn start_kill(&mut self, site: Site) -> io::Result<()> {
        // A leftover task's signal counts for nothing, so it must not take the place of the destructor's.
        self.signal(Signal::KILL, site).inspect(|()| self.kill_on_drop &= self.link.actor.world().has_exited())
    }

    pub(super) fn try_wait(&mut self, site: Site) -> Option<ExitStatus> {
        if self.reaped.is_none() {
            let now = self.link.actor.world().now();
            self.checks = (now, if self.checks.0 == now { self.checks.1.saturating_add(1) } else { 1 });
            self.reaped = self.link.kernel.lock().check(self.link.process, self.checks.1 > PATIENT_CHECKS, site);
        }
        self.reaped.map(Into::into)
    }

    pub(super) async fn wait(&mut self, site: Site) -> ExitStatus {
        let (Link { kernel, process, actor, .. }, reaped) = (&self.link, &mut self.reaped);
        let mut waiting = Waiting::default();
        poll_fn(|cx| {
            if reaped.is_none() {
                let mut table = kernel.lock();
                ready!(waiting.poll(cx, table.watch_exit(*process, cx.waker()), actor, "wait", Some(site)));
                *reaped = table.reap(*process, site);
            }
            reaped.map_or(Poll::Pending, |exit| Poll::Ready(exit.into()))
        })
        .await
    }
}

impl Drop for FakeChild {
    fn drop(&mut self) {
        if self.reaped.is_some() || !self.link.is_live() {
            return;
        }
        if self.kill_on_drop {
            self.link.kernel.lock().kill_dropped(self.link.process, self.spawned_at);
        }
        self.link.kernel.lock().disown(self.link.process);
    }
}
