//! Stands in for `exec` on a system where no process tree can be watched.

use std::ffi::OsString;

use winddown_harness::internal::{FileError, Scenario, Value};
use winddown_scenarios::internal::Prepared;

use crate::status::Ended;

const NEEDS_LINUX: &str = "testing a real program needs Linux: run winddown in a container or a virtual machine";

/// Tests the shutdown of a real program (Linux only).
#[derive(clap::Args)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
    _arguments: Vec<OsString>,
}

pub fn run(_: &Args, _: &clap::ArgMatches) -> Ended {
    Err(NEEDS_LINUX.into())
}

pub fn prepare(_: &Scenario, table: &Value) -> Result<Prepared, FileError> {
    Err(table.error(NEEDS_LINUX))
}
