//! winddown's end of one supervisor.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::net::unix::pipe;
use winddown_os::tree::{Disposition, Snapshot};

use super::supervisor::Notice;
use super::{Environment, Session, helper};

/// A running command. Dropping it kills the command and all that it started, and waits until they are gone.
#[derive(Debug)]
pub struct Supervised {
    supervisor: Child,
    process: Option<u32>,
    requests: Arc<UnixStream>,
    notices: Lines<BufReader<tokio::net::UnixStream>>,
}

impl Supervised {
    /// Starts a command, and returns it with its merged output.
    pub async fn start(
        session: &Session,
        command: &[impl AsRef<OsStr>],
        environment: &Environment,
    ) -> io::Result<(Self, pipe::Receiver)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let notices = BufReader::new(tokio::net::UnixStream::from_std(ours.try_clone()?)?).lines();
        let requests = Arc::new(ours);
        let (output, output_writer) = io::pipe()?;
        let output = pipe::Receiver::from_owned_fd(output.into())?;

        let supervisor = {
            let mut supervisor = helper::command("supervisor");
            environment.apply(&mut supervisor);
            supervisor.arg("--").args(command).stdin(OwnedFd::from(theirs)).stdout(output_writer);
            session.start_supervisor(&mut supervisor, &requests)?
        };
        let mut supervised = Self { supervisor, process: None, requests, notices };
        match supervised.notice().await? {
            Notice::CannotStart(cause) => {
                Err(io::Error::other(format!("cannot start `{}`: {cause}", command[0].as_ref().display())))
            }
            Notice::Started(process) => {
                supervised.process = Some(process);
                Ok((supervised, output))
            }
            notice => Err(io::Error::other(format!("the process that supervises the command began with {notice:?}"))),
        }
    }

    /// Asks for SIGTERM to the command's own process. The next notice says that it was sent, or that the command had ended.
    pub fn terminate(&self) -> io::Result<()> {
        (&*self.requests).write_all(b"T")
    }

    /// Cancel-safe.
    pub async fn notice(&mut self) -> io::Result<Notice> {
        let line = self.notices.next_line().await?;
        let line = line.ok_or_else(|| io::Error::other("the process that supervises the command was killed"))?;
        Ok(serde_json::from_str(&line)?)
    }

    pub fn sigterm(&self) -> Disposition {
        self.process.map_or(Disposition::Default, Disposition::of)
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot::below(self.supervisor.id())
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        let _ = self.requests.shutdown(Shutdown::Write);
        let _ = self.supervisor.wait();
    }
}
