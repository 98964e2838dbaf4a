//! The child process that records traffic. Its file is only valid if it stops by itself.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
#[cfg(not(test))]
use tokio::process::{Child, Command};
use tokio::time::timeout;
#[cfg(test)]
use winddown::process::{Child, Command};

const PATIENCE: Duration = Duration::from_secs(3);

pub struct Recorder(Child);

impl Recorder {
    pub async fn start() -> io::Result<Recorder> {
        let mut child = Command::new("recorder").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut output = BufReader::new(child.stdout.take().expect("stdout is piped"));
        output.read_line(&mut String::new()).await?;
        // A child whose output nobody reads blocks once the pipe is full.
        tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        Ok(Recorder(child))
    }

    pub async fn stop(self) -> io::Result<()> {
        let Recorder(mut child) = self;
        // If this fails the child has gone, which the wait will tell.
        let _ = child.stdin.as_mut().expect("stdin is piped").write_all(b"q").await;
        match timeout(PATIENCE, child.wait()).await {
            Ok(Ok(status)) if status.success() => Ok(()),
            Ok(status) => Err(io::Error::other(format!("the recorder failed: {}", status?))),
            Err(_) => {
                child.kill().await?;
                Err(io::Error::other("the recorder had to be killed"))
            }
        }
    }
}
