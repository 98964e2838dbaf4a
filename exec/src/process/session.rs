//! Everything that this process starts, and its orderly end.

use std::io::{self, PipeWriter};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use winddown_os::tree;

use super::{helper, stand_in};

/// One for the process, since an interrupt is.
static STATE: Mutex<State> = Mutex::new(State { open: None, interrupt_handler: None });

struct State {
    open: Option<Open>,
    interrupt_handler: Option<thread::JoinHandle<()>>,
}

struct Open {
    folder: PathBuf,
    sessions: usize,
    cleaner: Child,
    /// Each supervisor holds a copy.
    cleaner_input: PipeWriter,
    supervisors: Vec<Weak<UnixStream>>,
}

/// A share in a temporary folder, and in the supervisors that may write to it. Dropping the last one removes both.
#[derive(Debug)]
pub struct Session {
    pub folder: PathBuf,
}

impl Session {
    pub fn open() -> io::Result<Session> {
        let mut state = state();
        if state.interrupt_handler.is_none() {
            state.interrupt_handler = Some(close_when_interrupted()?);
        }
        let open = state.open.take().map_or_else(Open::new, Ok)?;
        let open = state.open.insert(open);
        open.sessions += 1;
        Ok(Session { folder: open.folder.clone() })
    }

    /// Never returns once winddown is interrupted, so that a run that was cut short is not judged.
    pub fn wait_if_interrupted(&self) {
        drop(state());
    }

    /// Starts a supervisor that ends when `socket` is shut down, as it is at an interrupt.
    pub(super) fn start_supervisor(&self, mut supervisor: Command, socket: &Arc<UnixStream>) -> io::Result<Child> {
        let mut state = state();
        let open = state.open.as_mut().expect("this session keeps it open");
        open.supervisors.retain(|supervisor| supervisor.strong_count() > 0);
        open.supervisors.push(Arc::downgrade(socket));
        supervisor.stderr(open.cleaner_input.try_clone()?).spawn()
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
        let (reader, cleaner_input) = io::pipe()?;
        stand_in::install(folder.path())?;
        let mut cleaner = helper::command("cleaner");
        let cleaner = cleaner.arg(folder.path()).stdin(reader).stdout(Stdio::null()).process_group(0).spawn()?;
        Ok(Open { folder: folder.keep(), sessions: 0, cleaner, cleaner_input, supervisors: Vec::new() })
    }

    fn close(mut self) {
        for supervisor in self.supervisors.iter().filter_map(Weak::upgrade) {
            let _ = supervisor.shutdown(Shutdown::Write);
        }
        drop(self.cleaner_input);
        let _ = self.cleaner.wait();
    }
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The helpers would clean up after any death. This makes sure that they finish first.
fn close_when_interrupted() -> io::Result<thread::JoinHandle<()>> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    thread::Builder::new().spawn(move || {
        let signal = signals.forever().next().expect("nothing closes it");
        let mut state = state();
        state.open.take().into_iter().for_each(Open::close);
        process::exit(128 + signal)
    })
}
