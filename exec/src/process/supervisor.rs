//! The helper process that runs one command and outlives it.
//!
//! It adopts every orphan below it, so even a daemon in a session of its own stays in reach. It signals
//! only its own children that it has not yet reaped, so a reused process id cannot hit a stranger.
//! Its standard input is a socket to winddown, and the end of that input means "kill everything".

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use nix::errno::Errno;
use nix::sys::prctl::set_child_subreaper;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::{Pid, setsid};
use serde::{Deserialize, Serialize};
use tokio::signal::unix::{SignalKind, signal};
use winddown_os::tree;

use super::helper::Channel;

/// What a supervisor tells winddown. A message in the other direction asks for SIGTERM.
#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    Started(u32),
    CannotStart(String),
    Signalled,
    Ended(Ending),
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Code(i32),
    Signal(i32),
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Code(code) => write!(f, "exits with status {code}"),
            Self::Signal(number) => match Signal::try_from(number) {
                Ok(signal) => write!(f, "dies of {signal}"),
                Err(_) => write!(f, "dies of signal {number}"),
            },
        }
    }
}

pub async fn main(command: &[OsString]) -> io::Result<()> {
    // Without a terminal, Ctrl-C reaches winddown alone, and the command cannot block on a prompt.
    setsid()?;
    set_child_subreaper(true)?;
    let result = supervise(command).await;
    kill_descendants();
    result
}

async fn supervise(command: &[OsString]) -> io::Result<()> {
    let mut winddown = Channel::new(io::stdin().as_fd().try_clone_to_owned()?.into())?;
    let mut child_ended = signal(SignalKind::child())?;
    let mut terminated = signal(SignalKind::terminate())?;

    let started = match start(command) {
        Ok(pid) => pid,
        Err(error) => return winddown.send(Notice::CannotStart(error.to_string())).await,
    };
    winddown.send(Notice::Started(started.as_raw().cast_unsigned())).await?;
    let mut running = Some(started);
    loop {
        tokio::select! {
            _ = child_ended.recv() => {
                while let Some((pid, status)) = tree::reap() {
                    if running.take_if(|running| running.as_raw() == pid.cast_signed()).is_some() {
                        let ending = status.signal().map_or(Ending::Code(status.code().unwrap_or(0)), Ending::Signal);
                        winddown.send(Notice::Ended(ending)).await?;
                    }
                }
            }
            request = winddown.receive::<()>() => {
                if request.is_err() {
                    return Ok(());
                }
                if let Some(pid) = running {
                    kill(pid, Signal::SIGTERM)?;
                    winddown.send(Notice::Signalled).await?;
                }
            }
            _ = terminated.recv() => return Ok(()),
        }
    }
}

fn start(command: &[OsString]) -> io::Result<Pid> {
    // One pipe for both streams keeps their lines in order.
    let child = Command::new(&command[0])
        .args(&command[1..])
        .stdin(Stdio::null())
        .stderr(io::stdout())
        .process_group(0)
        .spawn()?;
    Ok(Pid::from_raw(child.id().cast_signed()))
}

/// Each death hands the next generation to this process, until none is left.
fn kill_descendants() {
    loop {
        for child in tree::children(std::process::id()) {
            let _ = kill(Pid::from_raw(child.cast_signed()), Signal::SIGKILL);
        }
        if waitpid(None, None) == Err(Errno::ECHILD) {
            return;
        }
    }
}
