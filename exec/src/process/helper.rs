//! How this same binary is started in one of its helper roles, and how a helper talks to winddown.

use std::io;
use std::process::Command;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;

/// The hidden subcommand that takes a [`super::Helper`].
pub const SUBCOMMAND: &str = "exec-helper";

pub fn command(role: &str) -> Command {
    let mut command = Command::new(winddown_os::tree::OWN_BINARY);
    command.args([SUBCOMMAND, role]);
    command
}

/// A socket on which each message is one JSON value on a line.
#[derive(Debug)]
pub struct Channel(Lines<BufReader<UnixStream>>);

impl Channel {
    pub fn new(stream: std::os::unix::net::UnixStream) -> io::Result<Channel> {
        stream.set_nonblocking(true)?;
        Ok(Channel(BufReader::new(UnixStream::from_std(stream)?).lines()))
    }

    pub async fn send(&mut self, message: impl serde::Serialize) -> io::Result<()> {
        self.0.get_mut().write_all((serde_json::to_string(&message)? + "\n").as_bytes()).await
    }

    /// Cancel-safe.
    pub async fn receive<T: serde::de::DeserializeOwned>(&mut self) -> io::Result<T> {
        Ok(serde_json::from_str(&self.0.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?)?)
    }
}

pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
