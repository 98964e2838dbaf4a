//! The roles in which `exec` starts this same binary.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::helper::runtime;
use super::{cleaner, stand_in, supervisor};

/// A binary that searches commands must run this as its subcommand `exec-helper`.
#[allow(missing_docs)]
#[derive(clap::Subcommand)]
pub enum Helper {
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
            Helper::Cleaner { folder } => cleaner::main(folder),
            Helper::Supervisor { command } => runtime()?.block_on(supervisor::main(command)),
            Helper::StandIn { fork_of, link, arguments } => {
                runtime()?.block_on(stand_in::main(link, arguments, *fork_of))
            }
        }
    }
}
