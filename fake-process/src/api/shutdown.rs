//! Finds out what `ChildStdin::shutdown` does in the tokio that is linked.

use std::io;
use std::os::fd::OwnedFd;
use std::pin::Pin;
use std::sync::OnceLock;
use std::task::{Context, Waker};

use tokio::io::AsyncWrite;

/// It closes the pipe from tokio 1.55 on, and does nothing before that.
pub(super) fn closes_stdin() -> io::Result<bool> {
    static CLOSES: OnceLock<bool> = OnceLock::new();
    if let Some(closes) = CLOSES.get() {
        return Ok(*closes);
    }
    // The run's own runtime has no I/O driver.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let closes = {
        let _inside = runtime.enter();
        try_on_a_real_pipe()
    };
    runtime.shutdown_background();
    closes.map(|closes| *CLOSES.get_or_init(|| closes))
}

fn try_on_a_real_pipe() -> io::Result<bool> {
    let (_reader, writer) = io::pipe()?;
    let mut stdin = tokio::process::ChildStdin::from_std(OwnedFd::from(writer).into())?;
    let _ = Pin::new(&mut stdin).poll_shutdown(&mut Context::from_waker(Waker::noop()))?;
    Ok(stdin.into_owned_fd().is_err())
}
