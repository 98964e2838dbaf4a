//! The correct parts of a recorder's parent, for the entries whose bug lies elsewhere.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use winddown_process::{Child, ChildStdout, Command, Ending, Signal};

use super::SIGNAL_WAIT;

pub(super) struct Recorder {
    pub(super) child: Child,
    pub(super) output: Output,
}

impl Recorder {
    pub(super) fn spawn() -> io::Result<Recorder> {
        let mut child = Command::new("recorder").stdout(Stdio::piped()).process_group(0).spawn()?;
        let stdout = child.stdout.take().expect("it is piped");
        Ok(Recorder { child, output: Output(BufReader::new(stdout).lines()) })
    }

    /// Waits for its first output, or for its end.
    pub(super) async fn is_ready(&mut self) -> bool {
        self.output.finds("ready").await
    }

    /// Sends SIGINT, and gives the status if it ends in time.
    pub(super) async fn interrupt(&mut self) -> Option<ExitStatus> {
        let _ = self.child.signal(Signal::INT);
        timeout(SIGNAL_WAIT, self.child.wait()).await.ok()?.ok()
    }

    /// Sends SIGKILL, and gives the status if it ends in time.
    pub(super) async fn force(&mut self) -> Option<ExitStatus> {
        self.child.start_kill().ok()?;
        timeout(SIGNAL_WAIT, self.child.wait()).await.ok()?.ok()
    }

    pub(super) async fn judge(mut self, status: Option<ExitStatus>) -> Ending {
        match status {
            Some(status) => verdict(status, self.output.finds("trailer").await),
            None => Ending::StillRunning,
        }
    }

    pub(super) async fn stop(mut self) -> Ending {
        let status = match self.interrupt().await {
            None => self.force().await,
            status => status,
        };
        self.judge(status).await
    }

    /// Watches it until it ends, and stops it when `stop` fires.
    pub(super) async fn monitor(mut self, stop: CancellationToken) -> Ending {
        match stop.run_until_cancelled(self.child.wait()).await {
            Some(status) => self.judge(status.ok()).await,
            None => self.stop().await,
        }
    }
}

pub(super) struct Output(Lines<BufReader<ChildStdout>>);

impl Output {
    /// Reads up to this line, or else to the end.
    pub(super) async fn finds(&mut self, wanted: &str) -> bool {
        while let Ok(Some(line)) = self.0.next_line().await {
            if line == wanted {
                return true;
            }
        }
        false
    }
}

pub(super) fn verdict(status: ExitStatus, has_trailer: bool) -> Ending {
    match (status.signal(), has_trailer) {
        (Some(_), _) => Ending::Killed,
        (None, true) => Ending::Stopped,
        (None, false) => Ending::OnItsOwn,
    }
}
