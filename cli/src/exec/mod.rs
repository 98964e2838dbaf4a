//! The command line of `exec`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

pub use winddown_exec::{Helper, prepare};
use winddown_exec::{QueueSetting, Subject, is_vacuous, judge, table_text};
use winddown_harness::internal::Overrides;
use winddown_harness::{Page, Rule};
use winddown_scenarios::internal::{CaseReport, FileReport, set_replay, shell_word};

use crate::outputs::Outputs;
use crate::status::{Ended, Status};

/// Sends a real program SIGTERM at each distinct step, in real time, and checks what it leaves behind
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Set visibility_timeout, receive_wait, dead_letters or redelivery, as in the [queue] table of a scenario file
    #[arg(long, value_name = "[QUEUE.]KEY=VALUE", requires = "sqs")]
    queue: Vec<QueueSetting>,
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

pub fn run(args: &Args, matches: &clap::ArgMatches) -> Ended {
    let mut overrides = Overrides::from_env()?;
    overrides.runs = args.runs.or(overrides.runs);
    overrides.failures = args.failures.clone().map(Into::into).or(overrides.failures);
    let title = args.subject.command.join(" ".as_ref()).to_string_lossy().into_owned();
    let outputs = args.outputs.checked(overrides.html.clone(), args.subject.command.iter().take(1).map(Path::new))?;

    let start = Instant::now();
    let mut outcome = judge(args.subject.clone(), &table_text(matches), &args.queue, &overrides, &title)?;
    if let Some(misuse) = outcome.failure().filter(|failure| failure.rule == Rule::MISUSE) {
        let detail = misuse.detail.as_ref().map(|detail| format!("\n{detail}"));
        return Err((misuse.message.clone() + &detail.unwrap_or_default()).into());
    }
    set_replay(&mut outcome, &std::env::args_os().map(shell_word).collect::<Vec<_>>().join(" "));
    if args.json {
        crate::json::write(&mut io::stdout(), &outcome)?
    } else {
        writeln!(io::stdout(), "{outcome}")?
    }
    let page = || {
        let mut page = Page::new();
        page.add(&title, &outcome, None);
        page
    };
    let case = CaseReport { subject: title.clone(), must_break: None, outcome: outcome.clone(), took: start.elapsed() };
    outputs.write(page, &[FileReport { path: "exec".into(), cases: vec![case], ..FileReport::default() }])?;
    Ok(if is_vacuous(&outcome) { Status::Untested } else { Status::of(outcome.failure().is_none()) })
}
