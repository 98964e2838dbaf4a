//! Everything that this process starts, and its orderly end.

use std::io::{self, PipeWriter};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;

use tokio::signal::unix::{SignalKind, signal};
use winddown_os::tree;

use crate::exec::{helper, stand_in};

/// One for the process, since an interrupt is.
static STATE: Mutex<State> = Mutex::new(State { open: None, hears_interrupts: false });

struct State {
    open: Option<Open>,
    hears_interrupts: bool,
}

struct Open {
    folder: PathBuf,
    sessions: usize,
    janitor: Child,
    /// Each keeper holds a copy.
    janitor_input: PipeWriter,
    keepers: Vec<Weak<UnixStream>>,
}

/// A share in a temporary folder, and in the keepers that may write to it. Dropping the last one removes both.
#[derive(Debug)]
pub struct Session {
    folder: PathBuf,
}

impl Session {
    pub fn open() -> io::Result<Session> {
        let mut state = state();
        if !state.hears_interrupts {
            close_when_interrupted()?;
            state.hears_interrupts = true;
        }
        let open = state.open.take().map_or_else(Open::new, Ok)?;
        let open = state.open.insert(open);
        open.sessions += 1;
        Ok(Session { folder: open.folder.clone() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Never returns once winddown is interrupted, so that a run that was cut short is not judged.
    pub fn wait_if_interrupted(&self) {
        drop(state());
    }

    /// Starts a keeper that ends when `requests` is shut down, as it is at an interrupt.
    pub(super) fn start_keeper(&self, keeper: &mut Command, requests: &Arc<UnixStream>) -> io::Result<Child> {
        let mut state = state();
        let open = state.open.as_mut().expect("this session keeps it open");
        open.keepers.retain(|keeper| keeper.strong_count() > 0);
        open.keepers.push(Arc::downgrade(requests));
        let started = keeper.stderr(open.janitor_input.try_clone()?).spawn();
        // The command would hold its copy of the janitor's input open.
        keeper.stderr(Stdio::null());
        started
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let mut state = state();
        let last = state.open.take_if(|open| {
            open.sessions -= 1;
            open.sessions == 0
        });
        last.into_iter().for_each(Open::close);
    }
}

impl Open {
    fn new() -> io::Result<Open> {
        tree::check_support()?;
        let folder = tempfile::Builder::new().prefix("winddown-").tempdir()?;
        let (reader, janitor_input) = io::pipe()?;
        stand_in::install(folder.path())?;
        let mut janitor = helper("janitor");
        let janitor = janitor.arg(folder.path()).stdin(reader).stdout(Stdio::null()).process_group(0).spawn()?;
        Ok(Open { folder: folder.keep(), sessions: 0, janitor, janitor_input, keepers: Vec::new() })
    }

    fn close(mut self) {
        for keeper in self.keepers.iter().filter_map(Weak::upgrade) {
            let _ = keeper.shutdown(Shutdown::Write);
        }
        drop(self.janitor_input);
        let _ = self.janitor.wait();
    }
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The helpers would clean up after any death. This makes sure that they finish first.
fn close_when_interrupted() -> io::Result<()> {
    let runtime = helper::runtime()?;
    let _entered = runtime.enter();
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    thread::Builder::new().spawn(move || {
        let kind = runtime.block_on(async {
            tokio::select! {
                _ = interrupt.recv() => SignalKind::interrupt(),
                _ = terminate.recv() => SignalKind::terminate(),
            }
        });
        let mut state = state();
        state.open.take().into_iter().for_each(Open::close);
        process::exit(128 + kind.as_raw_value())
    })?;
    Ok(())
}

/// This binary, in one of its helper roles.
pub(super) fn helper(role: &str) -> Command {
    let mut command = Command::new(tree::OWN_BINARY);
    command.args([helper::SUBCOMMAND, role]);
    command
}
