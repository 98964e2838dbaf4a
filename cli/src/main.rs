//! The `winddown` binary.

#[cfg_attr(not(target_os = "linux"), path = "exec/unsupported.rs")]
mod exec;
mod json;
mod junit;
mod outputs;
mod reproduce;
mod run;
mod status;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Finds, explains and replays shutdown races.
///
/// Exit status: 0 as expected, 1 a check failed, 2 it could not run.
#[derive(Parser)]
#[command(name = "winddown", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Reproduce(reproduce::Args),
    Exec(Box<exec::Args>),
    #[cfg(target_os = "linux")]
    #[command(hide = true, subcommand)]
    ExecHelper(exec::Helper),
    Run(run::Args),
}

fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    status::exit_code(match Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command {
        Command::Reproduce(args) => reproduce::run(&args),
        Command::Exec(args) => exec::run(&args, matches.subcommand_matches("exec").expect("it was parsed")),
        #[cfg(target_os = "linux")]
        Command::ExecHelper(helper) => helper.run().map(|()| status::Status::AsExpected).map_err(Into::into),
        Command::Run(args) => run::run(&args),
    })
}
