//! Starts real processes, watches them, and leaves none behind.
//!
//! Clean-up is the job of helper processes, so that it happens even when winddown is sent SIGKILL:
//! a supervisor for each command kills what the command started, and a cleaner removes the files.

pub mod helper;
mod session;
pub mod stand_in;
mod supervised;
mod supervisor;

use std::ffi::OsString;
use std::path::PathBuf;
use std::{fs, io};

use helper::runtime;
pub use session::Session;
pub use supervised::Supervised;
pub use supervisor::{Ending, Notice};

/// A binary that searches commands must run this as its subcommand `exec-helper`.
#[allow(missing_docs)]
#[derive(clap::Subcommand)]
pub enum Helper {
    // Removes the temporary folder. winddown and every supervisor hold its standard input open, so that input ends
    // only when nothing can write to the folder any more.
    Cleaner {
        folder: PathBuf,
    },
    Supervisor {
        command: Vec<OsString>,
    },
    StandIn {
        #[arg(long)]
        fork_of: Option<usize>,
        link: PathBuf,
        arguments: Vec<OsString>,
    },
}

impl Helper {
    /// Plays the role to its end.
    pub fn run(&self) -> io::Result<()> {
        match self {
            Helper::Cleaner { folder } => {
                io::copy(&mut io::stdin(), &mut io::sink()).and_then(|_| fs::remove_dir_all(folder))
            }
            Helper::Supervisor { command } => runtime()?.block_on(supervisor::main(command)),
            Helper::StandIn { fork_of, link, arguments } => {
                runtime()?.block_on(stand_in::main(link, arguments, *fork_of))
            }
        }
    }
}
