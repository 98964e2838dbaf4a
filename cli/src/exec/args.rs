//! The command line of `exec`.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use winddown_harness::file::{Scenario, Store};
use winddown_harness::{Failures, Outcome, Overrides, Page, Rule, Search};

use super::file::{self, TableText};
use super::queues::{self, Queues, Setting};
use super::search::{Exec, Lines, is_vacuous};
use super::subject::Subject;
use crate::status::{Ended, Status};

/// Sends a real program SIGTERM at each distinct step, in real time, and checks what it leaves behind
#[derive(clap::Args)]
pub struct Args {
    // It reads the subject's flags, so it comes before they are taken.
    #[command(flatten)]
    table: TableText,
    #[command(flatten)]
    subject: Subject,
    /// Set visibility_timeout, receive_wait, dead_letters or redelivery, as in the [queue] table of a scenario file
    #[arg(long, value_name = "[QUEUE.]KEY=VALUE", requires = "sqs")]
    queue: Vec<Setting>,
    /// Make at most this many runs [default: 40]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// Save a failure here as a scenario file, and first replay those that are there
    #[arg(long, value_name = "DIR")]
    failures: Option<OsString>,
    /// Write a page that shows the outcome
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Ended {
    let mut overrides = Overrides::from_env()?;
    overrides.runs = args.runs.or(overrides.runs);
    overrides.failures = args.failures.clone().map(Into::into).or(overrides.failures);
    let title = args.subject.command.join(" ".as_ref()).to_string_lossy().into_owned();

    let mut outcome = judge(args, &overrides, &title)?;
    if let Outcome::Failed(failure) = &mut outcome {
        if failure.rule == Rule::MISUSE {
            let detail = failure.detail.as_ref().map(|detail| format!("\n{detail}"));
            return Err((failure.message.clone() + &detail.unwrap_or_default()).into());
        }
        failure.replay = failure.token.as_deref().and_then(replay_command).or(failure.replay.take());
    }
    let report = if args.json { serde_json::to_string_pretty(&outcome)? } else { outcome.to_string() };
    writeln!(io::stdout(), "{report}")?;
    if let Some(path) = args.html.as_ref().or(overrides.html.as_ref()) {
        let mut page = Page::new();
        page.add(&title, &outcome, None);
        page.write(path)?;
    }
    Ok(if is_vacuous(&outcome) { Status::Untested } else { Status::of(outcome.failure().is_none()) })
}

fn judge(args: &Args, overrides: &Overrides, title: &str) -> Result<Outcome, Box<dyn Error>> {
    let tables = queues::tables(&args.queue, &args.subject.sqs);
    let as_file = |exec: &str| Scenario::parse(Path::new("the command line"), &format!("version = 1\n{exec}{tables}"));
    let queues = as_file("[exec]\n").and_then(|file| Queues::read(&file, &args.subject.sqs));
    let subject =
        Subject { queues: queues.map_err(|error| format!("--queue: {}", error.message))?, ..args.subject.clone() };
    let exec = Exec::new(subject.clone(), Lines::default())?;
    let search = || Search::new().name("exec").overrides(overrides.clone());
    let sweep = || exec.run(exec.sweep(search(), false));
    let (Some(Failures::In(root)), false) = (&overrides.failures, overrides.has_token()) else { return Ok(sweep()) };

    let found_by = as_file(&args.table.0)?;
    let replay = |saved: &Scenario| {
        let exec =
            Exec::new(subject.clone(), file::lines(saved)).map_err(|error| saved.cases()[0].place.error(error))?;
        Ok(exec.run(exec.sweep(saved.configure(search()), false)))
    };
    Ok(Store::new(root, [title]).around(("exec", Some(&found_by)), replay, sweep)?)
}

/// This very command line under `token`, if a shell can take it on one line.
fn replay_command(token: &str) -> Option<String> {
    let words: Vec<String> = std::env::args_os().map(|word| word.into_string().ok()).collect::<Option<_>>()?;
    let command = shlex::try_join(words.iter().map(String::as_str)).ok()?;
    (!command.contains(char::is_control)).then(|| format!("WINDDOWN_REPLAY={token} {command}"))
}
