//! The stand-in child: this same binary, reached through a link on `PATH`, and its line to winddown.

mod acting;

use std::env;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::os::unix::net::{self, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub use acting::main;
use serde::{Deserialize, Serialize};
use tokio::net::UnixListener;

use super::helper::SUBCOMMAND;

const SCRIPT: &str = "stand-in";

/// What a stand-in tells winddown.
#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    /// Answered with [`Order::Behave`].
    Spawned,
    Forked,
    Ready,
    Signal(String),
    Ignored(String),
    Trailer,
    /// Its number and its window. Answered with [`Order::Wake`].
    Sleep(usize, std::ops::RangeInclusive<Duration>),
    Exit(u8),
}

/// What winddown tells a stand-in.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// Act out the behaviour of this option.
    Behave(usize),
    /// The sleep of this number is over.
    Wake(usize),
    Exit(u8),
}

/// Writes the script that every run links to. It passes on the link's own path, so it needs no variable that the
/// program might drop. Call this before any thread can fork, or the script may be busy when it is first run.
pub fn install(session: &Path) -> io::Result<()> {
    symlink(env::current_exe()?, session.join("winddown"))?;
    let mut script = OpenOptions::new().write(true).create_new(true).mode(0o700).open(session.join(SCRIPT))?;
    writeln!(script, "#!/bin/sh\nexec \"${{0%/*/*/*}}/winddown\" {SUBCOMMAND} {SCRIPT} -- \"$0\" \"$@\"")
}

/// Puts the stand-in on `PATH` as `run/bin/name`, where `run` lies directly in the session's folder.
pub fn link(run: &Path, name: &str, command: &mut Command) -> io::Result<UnixListener> {
    let bin = first_on_path(run, command)?;
    symlink(Path::new("../..").join(SCRIPT), bin.join(name))?;
    let listener = net::UnixListener::bind_addr(&address(&bin.join(name))?)?;
    listener.set_nonblocking(true)?;
    UnixListener::from_std(listener)
}

/// Puts a file of that name on `PATH` that nobody may execute.
pub fn forbid(run: &Path, name: &str, command: &mut Command) -> io::Result<()> {
    fs::write(first_on_path(run, command)?.join(name), "")
}

fn first_on_path(run: &Path, command: &mut Command) -> io::Result<PathBuf> {
    let bin = run.join("bin");
    fs::create_dir(&bin)?;
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let folders = [bin.clone()].into_iter().chain(env::split_paths(&path));
    command.env("PATH", env::join_paths(folders).map_err(io::Error::other)?);
    Ok(bin)
}

/// Named after the session's and the run's folders. A whole path could be too long for a socket.
fn address(link: &Path) -> io::Result<SocketAddr> {
    let folders: Vec<_> = link.iter().rev().skip(2).take(2).map(OsStrExt::as_bytes).collect();
    SocketAddr::from_abstract_name(folders.concat())
}

/// The command line of a process, with a stand-in under the name by which the program knows it.
pub fn shown_as(command: &str) -> &str {
    let link = command.split_once(&format!(" {SUBCOMMAND} {SCRIPT} ")).and_then(|(_, link)| link.split_once("/bin/"));
    link.map_or(command, |(_, name)| name)
}
