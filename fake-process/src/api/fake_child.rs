//! The program's handle on a fake process.

use std::future::poll_fn;
use std::io;
use std::process::ExitStatus;
use std::task::{Poll, ready};

use winddown_harness::fake::Site;

use super::process_ref::{ProcessRef, Waiting};
use crate::kernel::Target;
use crate::{Exit, Signal};

#[derive(Debug)]
pub(super) struct FakeChild {
    pub(super) process: ProcessRef,
    pub(super) spawned_at: Site,
    pub(super) kill_on_drop: bool,
    pub(super) reaped: Option<Exit>,
}

impl FakeChild {
    pub(super) fn id(&self) -> Option<u32> {
        self.reaped.is_none().then_some(self.process.pid as u32)
    }

    pub(super) fn signal(&self, signal: Signal, site: Site) -> io::Result<()> {
        if self.reaped.is_some() {
            return Ok(());
        }
        self.process
            .kernel
            .kill(Target::Child(self.process.pid), signal, Some(site))
            .map_err(io::Error::from_raw_os_error)
    }

    pub(super) fn start_kill(&mut self, site: Site) -> io::Result<()> {
        // A leftover task's signal counts for nothing, so it must not take the place of the destructor's.
        self.signal(Signal::KILL, site).inspect(|()| self.kill_on_drop &= self.process.actor.world().has_exited())
    }

    pub(super) fn try_wait(&mut self, site: Site) -> io::Result<Option<ExitStatus>> {
        if self.reaped.is_none() {
            let checked = self.process.kernel.lock().check(self.process.id, Some(site));
            self.reaped = checked.map_err(io::Error::from_raw_os_error)?;
        }
        Ok(self.reaped.map(Into::into))
    }

    pub(super) async fn wait(&mut self, site: Site) -> io::Result<ExitStatus> {
        let (ProcessRef { kernel, id, actor, .. }, reaped) = (&self.process, &mut self.reaped);
        let mut waiting = Waiting::default();
        poll_fn(|cx| {
            if reaped.is_none() {
                let mut table = kernel.lock();
                ready!(waiting.poll(cx, table.watch_exit(*id, cx.waker()), actor, "wait", Some(site)));
                *reaped = table.reap(*id, Some(site));
            }
            // With no status left to collect, `waitpid` has been there first.
            Poll::Ready(reaped.map(Into::into).ok_or_else(|| io::Error::from_raw_os_error(libc::ECHILD)))
        })
        .await
    }
}

impl Drop for FakeChild {
    fn drop(&mut self) {
        if self.reaped.is_some() || !self.process.is_live() {
            return;
        }
        if self.kill_on_drop {
            self.process.kernel.lock().kill_dropped(self.process.id, self.spawned_at);
        }
        self.process.kernel.lock().detach(self.process.id);
    }
}
