//! The roles in which `exec` starts this same binary.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::process::{janitor, keeper};
use super::stand_in;
use crate::status::{Ended, Status};

/// The hidden subcommand that takes a [`Helper`].
pub(super) const SUBCOMMAND: &str = "exec-helper";

#[derive(clap::Subcommand)]
pub enum Helper {
    Janitor {
        folder: PathBuf,
    },
    Keeper {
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
    pub fn run(&self) -> Ended {
        match self {
            Helper::Janitor { folder } => janitor::main(folder)?,
            Helper::Keeper { command } => runtime()?.block_on(keeper::main(command))?,
            Helper::StandIn { fork_of, link, arguments } => {
                runtime()?.block_on(stand_in::main(link, arguments, *fork_of))?
            }
        }
        Ok(Status::AsExpected)
    }
}

pub(super) fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
