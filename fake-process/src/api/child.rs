//! `tokio::process::Child`.

use std::io;
use std::panic::Location;
use std::process::{ExitStatus, Output};

use tokio::io::{AsyncRead, AsyncReadExt};
use winddown_harness::fake::Site;

use super::Backing::{self, Fake, Real};
use super::fake_child::FakeChild;
use super::{ChildStderr, ChildStdin, ChildStdout};
use crate::Signal;

/// A child process: a fake in a run, and a real one outside. See [`tokio::process::Child`].
#[derive(Debug)]
pub struct Child {
    // First, as in tokio: `kill_on_drop` strikes before the pipes close.
    pub(super) process: Backing<tokio::process::Child, FakeChild>,
    /// Its stdin, if that is piped.
    pub stdin: Option<ChildStdin>,
    /// Its stdout, if that is piped.
    pub stdout: Option<ChildStdout>,
    /// Its stderr, if that is piped.
    pub stderr: Option<ChildStderr>,
}

impl From<tokio::process::Child> for Child {
    fn from(mut child: tokio::process::Child) -> Child {
        let stdin = child.stdin.take().map(Into::into);
        let (stdout, stderr) = (child.stdout.take().map(Into::into), child.stderr.take().map(Into::into));
        Child { process: Real(child), stdin, stdout, stderr }
    }
}

impl Child {
    /// Its pid, until it is reaped. That of a fake lies above every real pid.
    pub fn id(&self) -> Option<u32> {
        match &self.process {
            Real(child) => child.id(),
            Fake(child) => child.id(),
        }
    }

    /// Sends it a signal, unless it has been reaped. tokio has no such method.
    #[track_caller]
    pub fn signal(&self, signal: impl Into<Signal>) -> io::Result<()> {
        match &self.process {
            Real(child) => child.id().map_or(Ok(()), |pid| super::kill(pid as i32, signal)),
            Fake(child) => child.signal(signal.into(), Location::caller()),
        }
    }

    /// Sends it SIGKILL, and does not wait.
    #[track_caller]
    pub fn start_kill(&mut self) -> io::Result<()> {
        self.start_kill_at(Location::caller())
    }

    /// Sends it SIGKILL, and reaps it.
    #[track_caller]
    pub fn kill(&mut self) -> impl Future<Output = io::Result<()>> {
        let site = Location::caller();
        async move {
            self.start_kill_at(site)?;
            self.wait_at(site).await.map(drop)
        }
    }

    /// Closes its stdin, waits for it to end, and reaps it. It may be cancelled, and called again.
    #[track_caller]
    pub fn wait(&mut self) -> impl Future<Output = io::Result<ExitStatus>> {
        self.wait_at(Location::caller())
    }

    /// Reaps it if it has ended.
    #[track_caller]
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        match &mut self.process {
            Real(child) => child.try_wait(),
            Fake(child) => child.try_wait(Location::caller()),
        }
    }

    /// Waits for it to end, and reads its piped outputs to their ends.
    #[track_caller]
    pub fn wait_with_output(self) -> impl Future<Output = io::Result<Output>> {
        self.output_at(Location::caller())
    }

    fn start_kill_at(&mut self, site: Site) -> io::Result<()> {
        match &mut self.process {
            Real(child) => child.start_kill(),
            Fake(child) => child.start_kill(site),
        }
    }

    pub(super) async fn wait_at(&mut self, site: Site) -> io::Result<ExitStatus> {
        self.stdin = None;
        match &mut self.process {
            Real(child) => child.wait().await,
            Fake(child) => child.wait(site).await,
        }
    }

    pub(super) async fn output_at(mut self, site: Site) -> io::Result<Output> {
        let (stdout, stderr) = (drain(self.stdout.take()), drain(self.stderr.take()));
        let (status, stdout, stderr) = tokio::try_join!(self.wait_at(site), stdout, stderr)?;
        Ok(Output { status, stdout, stderr })
    }
}

async fn drain(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}
