//! winddown's end of one supervisor.

use std::ffi::OsStr;
use std::io;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::sync::Arc;

use tokio::net::unix::pipe;
use winddown_os::tree::{Disposition, Snapshot};

use super::helper::{self, Channel};
use super::{Notice, Session};

/// A running command. Dropping it kills the command and all that it started, and waits until they are gone.
#[derive(Debug)]
pub struct Supervised {
    supervisor: Child,
    process: Option<u32>,
    socket: Arc<UnixStream>,
    channel: Channel,
}

impl Supervised {
    /// What [`Supervised::start`] takes. The supervisor passes its environment on.
    pub fn command(words: &[impl AsRef<OsStr>]) -> Command {
        let mut command = helper::command("supervisor");
        command.arg("--").args(words);
        command
    }

    /// Starts a command, and returns it with its merged output.
    pub async fn start(session: &Session, mut command: Command) -> io::Result<(Self, pipe::Receiver)> {
        let (ours, theirs) = UnixStream::pair()?;
        let (channel, socket) = (Channel::new(ours.try_clone()?)?, Arc::new(ours));
        let (output, output_writer) = io::pipe()?;
        let output = pipe::Receiver::from_owned_fd(output.into())?;

        command.stdin(OwnedFd::from(theirs)).stdout(output_writer);
        let supervisor = session.start_supervisor(command, &socket)?;
        let mut supervised = Self { supervisor, process: None, socket, channel };
        match supervised.notice().await? {
            Notice::CannotStart(why) => Err(io::Error::other(why)),
            Notice::Started(process) => {
                supervised.process = Some(process);
                Ok((supervised, output))
            }
            notice => Err(io::Error::other(format!("the process that supervises the command began with {notice:?}"))),
        }
    }

    /// Asks for SIGTERM to the command's own process. The next notice says that it was sent, or that the command had ended.
    pub async fn terminate(&mut self) -> io::Result<()> {
        self.channel.send(()).await
    }

    /// Cancel-safe.
    pub async fn notice(&mut self) -> io::Result<Notice> {
        let killed = |_| io::Error::other("the process that supervises the command was killed");
        self.channel.receive().await.map_err(killed)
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
        let _ = self.socket.shutdown(Shutdown::Write);
        let _ = self.supervisor.wait();
    }
}
