//! Everything that one invocation starts, and its orderly end.

use std::io::{self, PipeWriter};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread;

use tokio::signal::unix::{SignalKind, signal};

use crate::exec::helper;

/// A temporary folder, and the keepers that may write to it. Dropping it removes both.
#[derive(Debug)]
pub struct Session {
    folder: PathBuf,
    helpers: Arc<Mutex<Helpers>>,
}

#[derive(Debug)]
pub(super) struct Helpers {
    janitor: Child,
    /// The janitor's input. Each keeper holds a copy.
    pub(super) janitor_input: Option<PipeWriter>,
    pub(super) keepers: Vec<Weak<UnixStream>>,
}

impl Session {
    pub fn open() -> io::Result<Self> {
        if !Path::new("/proc/thread-self/children").exists() {
            return Err(io::Error::other("this kernel does not list child processes in /proc"));
        }
        let folder = tempfile::Builder::new().prefix("winddown-").tempdir()?;
        let (reader, writer) = io::pipe()?;
        let janitor =
            helper("janitor")?.arg(folder.path()).stdin(reader).stdout(Stdio::null()).process_group(0).spawn()?;
        let helpers = Helpers { janitor, janitor_input: Some(writer), keepers: Vec::new() };
        let session = Self { folder: folder.keep(), helpers: Arc::new(Mutex::new(helpers)) };
        session.close_when_interrupted()?;
        Ok(session)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Never returns once winddown is interrupted, so that a run that was cut short is not judged.
    pub fn wait_if_interrupted(&self) {
        drop(self.helpers());
    }

    pub(super) fn helpers(&self) -> MutexGuard<'_, Helpers> {
        lock(&self.helpers)
    }

    /// The helpers would clean up after any death. This makes sure that they finish first.
    fn close_when_interrupted(&self) -> io::Result<()> {
        let runtime = helper::runtime()?;
        let _entered = runtime.enter();
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let helpers = Arc::clone(&self.helpers);
        thread::Builder::new().spawn(move || {
            let kind = runtime.block_on(async {
                tokio::select! {
                    _ = interrupt.recv() => SignalKind::interrupt(),
                    _ = terminate.recv() => SignalKind::terminate(),
                }
            });
            let mut helpers = lock(&helpers);
            helpers.close();
            process::exit(128 + kind.as_raw_value())
        })?;
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.helpers().close();
    }
}

impl Helpers {
    fn close(&mut self) {
        for keeper in self.keepers.iter().filter_map(Weak::upgrade) {
            let _ = keeper.shutdown(Shutdown::Write);
        }
        self.janitor_input = None;
        let _ = self.janitor.wait();
    }
}

fn lock(helpers: &Mutex<Helpers>) -> MutexGuard<'_, Helpers> {
    helpers.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// This binary, in one of its helper roles.
pub(super) fn helper(role: &str) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([helper::SUBCOMMAND, role]);
    Ok(command)
}
