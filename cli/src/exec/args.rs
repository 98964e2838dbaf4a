//! The command line of `exec`.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use winddown_harness::file::{Scenario, Store};
use winddown_harness::{Failures, Outcome, Overrides, Page, Rule, Search};
use winddown_scenarios::{CaseReport, FileReport, shell_word};

use super::file::{self, TableText};
use super::queues::{self, Queues, Setting};
use super::search::{Exec, Lines, is_vacuous};
use super::subject::Subject;
use crate::outputs::Outputs;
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
    #[command(flatten)]
    outputs: Outputs,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Ended {
    let mut overrides = Overrides::from_env()?;
    overrides.runs = args.runs.or(overrides.runs);
    overrides.failures = args.failures.clone().map(Into::into).or(overrides.failures);
    let title = args.subject.command.join(" ".as_ref()).to_string_lossy().into_owned();
    let outputs = args.outputs.checked(overrides.html.clone(), args.subject.command.iter().take(1).map(Path::new))?;

    let start = Instant::now();
    let mut outcome = judge(args, &overrides, &title)?;
    if let Outcome::Failed(failure) = &mut outcome {
        if failure.rule == Rule::MISUSE {
            let detail = failure.detail.as_ref().map(|detail| format!("\n{detail}"));
            return Err((failure.message.clone() + &detail.unwrap_or_default()).into());
        }
        failure.replay = failure.token.as_deref().map(replay_command);
    }
    if args.json {
        crate::json::write(&mut io::stdout(), &outcome)?
    } else {
        writeln!(io::stdout(), "{outcome}")?
    }
    let mut report = FileReport::default();
    (report.path, report.cases) = ("exec".into(), vec![CaseReport::new(&title, outcome.clone(), start.elapsed())]);
    let page = || {
        let mut page = Page::new();
        page.add(&title, &outcome, None);
        page
    };
    outputs.write(page, &[report])?;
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

/// This very command line, under `token`.
fn replay_command(token: &str) -> String {
    format!("WINDDOWN_REPLAY={token} {}", std::env::args_os().map(shell_word).collect::<Vec<_>>().join(" "))
}
