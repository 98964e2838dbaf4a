//! `winddown run`: scenario files, on all cores.

mod json;
mod text;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use indicatif::{ProgressBar, ProgressStyle};
use winddown_harness::internal::{FileError, Overrides};
use winddown_harness::{Page, Shard};
use winddown_scenarios::Subjects;
use winddown_scenarios::internal::{FileReport, Runner, find_files, shell_word, with_commands};

use crate::outputs::Outputs;
use crate::status::{Ended, Status};

/// Runs scenario files, and the folders that hold them
///
/// A file's subject is a twin of the catalogue, or a command. For subjects of your own in Rust, `cargo test` runs the
/// same files. --seed, --runs, --shard, --failures and --html default to the WINDDOWN_ variables of their names.
#[derive(clap::Args)]
pub struct Args {
    /// Files, and folders to search for *.toml
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Print an array with one object per file
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    outputs: Outputs,
    /// Seed the random orders
    #[arg(long)]
    seed: Option<u64>,
    /// Make this many runs in each search
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// Make only this share of the runs, such as 2/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Save failures here and not beside their files, or nowhere with `off`
    #[arg(long, value_name = "DIR")]
    failures: Option<std::ffi::OsString>,
    /// Use this many cores [default: all]
    #[arg(long, short, value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
}

pub fn run(args: &Args) -> Ended {
    let files = find_files(&args.paths);
    let cores =
        args.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get), usize::from);
    let mut overrides = Overrides::from_env()?;
    overrides.seed = args.seed.or(overrides.seed);
    overrides.runs = args.runs.or(overrides.runs);
    overrides.shard = args.shard.or(overrides.shard);
    overrides.failures = args.failures.clone().map(Into::into).or(overrides.failures);
    let outputs = args.outputs.checked(overrides.html, files.iter().flatten().map(PathBuf::as_path))?;
    overrides.html = outputs.html.clone();
    let subjects = with_commands(Subjects::of_catalogue(), crate::exec::prepare);
    let runner = Runner { subjects, overrides, threads: (cores / files.len()).clamp(1, 256) };
    let mut out = io::stdout();
    let reports = run_all(&runner, &files, cores, |report| match args.json {
        true => Ok(()),
        false => text::write_file(&mut out, report, files.len() == 1),
    })?;

    let page = || {
        let mut page = Page::new();
        reports.iter().for_each(|report| report.add_to(&mut page));
        page
    };
    let written = outputs.write(page, &reports);
    if args.json {
        json::write(&mut out, &reports)?
    } else {
        text::write_totals(&mut out, &reports)?
    }
    written?;
    match reports.iter().filter(|report| report.error.is_some()).count() {
        0 => Ok(Status::of(reports.iter().all(FileReport::is_as_expected))),
        bad => Err(format!("{bad} of {} could not be run", text::files(reports.len())).into()),
    }
}

/// Calls `show` in the order of the files, each as soon as those before it are done.
fn run_all(
    runner: &Runner,
    files: &[Result<PathBuf, FileError>],
    cores: usize,
    mut show: impl FnMut(&FileReport) -> io::Result<()>,
) -> io::Result<Vec<FileReport>> {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} files, {elapsed}").expect("the template is valid");
    let progress = ProgressBar::new(files.len() as u64).with_style(style);
    progress.tick();
    let (next, (finish, finished)) = (&AtomicUsize::new(0), mpsc::channel());
    std::thread::scope(|scope| {
        for finish in std::iter::repeat_n(finish, cores.min(files.len())) {
            scope.spawn(move || {
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
                let mut jobs = numbers.map_while(|number| Some((number, files.get(number)?.clone())));
                jobs.try_for_each(|(number, file)| finish.send((number, run_one(runner, file, number))).ok())
            });
        }
        let (mut reports, mut early) = (Vec::new(), BTreeMap::new());
        for (number, report) in finished {
            progress.inc(1);
            early.insert(number, report);
            while let Some(report) = early.remove(&reports.len()) {
                progress.suspend(|| {
                    report.error.iter().for_each(|error| eprintln!("error: {error}"));
                    show(&report)
                })?;
                reports.push(report);
            }
        }
        progress.finish_and_clear();
        io::stdout().flush().map(|()| reports)
    })
}

fn run_one(runner: &Runner, file: Result<PathBuf, FileError>, number: usize) -> FileReport {
    file.map_or_else(FileReport::from, |path| {
        let is_like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
        let word = shell_word(if is_like_a_flag { Path::new(".").join(&path) } else { path.clone() });
        runner.run(&path, number, &format!("winddown run {word}"))
    })
}
