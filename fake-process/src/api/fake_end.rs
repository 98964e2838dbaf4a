//! The program's end of a fake pipe.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::panic::Location;
use std::process::Stdio;
use std::sync::LazyLock;
use std::task::{Context, Poll, ready};

use tokio::io::ReadBuf;
use winddown_harness::Rule;
use winddown_harness::fake::source_line;

use super::process_ref::{ProcessRef, Waiting};
use crate::kernel::PipeId;

const NULL_DEVICE: &str = "/dev/null";

#[derive(Debug)]
pub(super) struct FakeEnd {
    process: ProcessRef,
    /// `None` once it is closed.
    pipe: Option<PipeId>,
    waiting: Waiting,
}

impl FakeEnd {
    pub(super) fn new(process: ProcessRef, pipe: PipeId) -> FakeEnd {
        FakeEnd { process, pipe: Some(pipe), waiting: Waiting::default() }
    }

    pub(super) fn poll_read(&mut self, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>, name: &'static str) -> Poll<()> {
        let Some(pipe) = self.pipe else { return Poll::Ready(()) };
        let mut table = self.process.kernel.lock();
        ready!(self.waiting.poll(cx, table.watch_output(pipe, cx.waker()), &self.process.actor, name, None));
        // Like a real read, this spends the task's budget: a loop that reads the end again and again must yield.
        ready!(tokio::task::coop::poll_proceed(cx)).made_progress();
        table.read(pipe, buffer);
        Poll::Ready(())
    }

    pub(super) fn poll_write(&mut self, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let Some(pipe) = self.pipe.filter(|_| self.process.is_live()) else {
            return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        };
        let budget = ready!(tokio::task::coop::poll_proceed(cx));
        let result = self.process.kernel.lock().write(self.process.id, pipe, bytes, cx.waker());
        if result.is_ready() {
            budget.made_progress();
            self.waiting = Waiting::default();
        } else {
            self.waiting.begin(&self.process.actor, "stdin", None);
        }
        result
    }

    pub(super) fn close(&mut self) {
        if let Some(pipe) = self.pipe.take().filter(|_| self.process.is_live()) {
            self.process.kernel.lock().close(self.process.id, pipe);
        }
    }

    pub(super) fn into_stdio(mut self) -> io::Result<Stdio> {
        let stdio = self.process.kernel.lock().lend(self.pipe.ok_or(io::ErrorKind::BrokenPipe)?)?;
        self.pipe = None;
        Ok(stdio)
    }

    /// Ends the run, and gives a harmless descriptor to go on with until it does.
    #[track_caller]
    pub(super) fn refuse_descriptor(&self) -> BorrowedFd<'static> {
        static NULL: LazyLock<File> = LazyLock::new(|| File::open(NULL_DEVICE).expect("Unix has a null device"));
        let (site, name) = (Location::caller(), self.process.actor.name());
        let message = format!("{} asks for the descriptor of a pipe of {name}, a fake", source_line(site));
        self.process.actor.fail(Rule::UNSUPPORTED, message);
        NULL.as_fd()
    }
}

impl Drop for FakeEnd {
    fn drop(&mut self) {
        self.close();
    }
}
