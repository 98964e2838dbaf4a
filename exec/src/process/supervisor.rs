//! The helper process that runs one command and outlives it.
//!
//! It adopts every orphan below it, so even a daemon in a session of its own stays in reach. It signals
//! only its own children that it has not yet reaped, so a reused process id cannot hit a stranger.
//! Its standard input is a socket to winddown, and the end of that input means "kill everything".

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, setsid, wait};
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
            Self::Signal(number) => match nix::sys::signal::Signal::try_from(number) {
                Ok(signal) => write!(f, "dies of {signal}"),
                Err(_) => write!(f, "dies of signal {number}"),
            },
        }
    }
}

pub async fn main(command: &[OsString]) -> io::Result<()> {
    // Without a terminal, Ctrl-C reaches winddown alone, and the command cannot block on a prompt.
    setsid()?;
    set_child_subreaper(Some(getpid()))?;
    let result = supervise(command).await;
    kill_descendants();
    result
}

async fn supervise(command: &[OsString]) -> io::Result<()> {
    let mut winddown = Channel::new(io::stdin().as_fd().try_clone_to_owned()?.into())?;
    let mut child_ended = signal(SignalKind::child())?;
    let mut terminated = signal(SignalKind::terminate())?;

    // One pipe for both streams keeps their lines in order.
    let (program, arguments) = (&command[0], &command[1..]);
    let spawned =
        Command::new(program).args(arguments).stdin(Stdio::null()).stderr(io::stdout()).process_group(0).spawn();
    let child = match spawned {
        Ok(child) => child,
        Err(cause) => {
            return winddown.send(Notice::CannotStart(format!("cannot start `{}`: {cause}", program.display()))).await;
        }
    };
    winddown.send(Notice::Started(child.id())).await?;
    let mut running = Some(Pid::from_child(&child));
    loop {
        tokio::select! {
            _ = child_ended.recv() => {
                // nix's `waitpid` would lose a child that died of a signal with no name.
                while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
                    if running.take_if(|running| *running == pid).is_some() {
                        let code = Ending::Code(status.exit_status().unwrap_or(0));
                        let ending = status.terminating_signal().map_or(code, Ending::Signal);
                        winddown.send(Notice::Ended(ending)).await?;
                    }
                }
            }
            request = winddown.receive::<()>() => {
                if request.is_err() {
                    return Ok(());
                }
                if let Some(pid) = running {
                    kill_process(pid, Signal::TERM)?;
                    winddown.send(Notice::Signalled).await?;
                }
            }
            _ = terminated.recv() => return Ok(()),
        }
    }
}

/// Each death hands the next generation to this process, until none is left.
fn kill_descendants() {
    loop {
        for child in tree::children(std::process::id()) {
            let _ = Pid::from_raw(child.cast_signed()).map(|child| kill_process(child, Signal::KILL));
        }
        if matches!(wait(WaitOptions::empty()), Err(Errno::CHILD)) {
            return;
        }
    }
}
