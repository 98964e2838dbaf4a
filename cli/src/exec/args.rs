//! The command line of `exec`.

use std::io::{self, Write};

use winddown_harness::{Outcome, Search};

use super::search::Exec;
use super::subject::Subject;
use crate::status::{Ended, Status};

/// Sends a real program SIGTERM at each distinct step, in real time, and checks what it leaves behind.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Make at most this many runs [default: 40]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Ended {
    let exec = Exec::new(args.subject.clone())?;
    let search = exec.sweep(Search::new().name("exec"));
    let mut outcome = exec.run(if let Some(runs) = args.runs { search.runs(runs) } else { search })?;
    if let Outcome::Failed(failure) = &mut outcome {
        failure.replay = failure.token.as_deref().and_then(replay_command).or(failure.replay.take());
    }
    let report = if args.json { serde_json::to_string_pretty(&outcome)? } else { outcome.to_string() };
    writeln!(io::stdout(), "{report}")?;
    Ok(Status::of(matches!(outcome, Outcome::Passed(_))))
}

/// This very command line under `token`, if a shell can take it on one line.
fn replay_command(token: &str) -> Option<String> {
    let words: Vec<String> = std::env::args_os().map(|word| word.into_string().ok()).collect::<Option<_>>()?;
    let command = shlex::try_join(words.iter().map(String::as_str)).ok()?;
    (!command.contains(char::is_control)).then(|| format!("WINDDOWN_REPLAY={token} {command}"))
}
