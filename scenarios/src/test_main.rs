//! A folder of files as the tests of one target.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clap::Parser;
use libtest_mimic::{Completion, Failed, Trial};
use winddown_harness::Page;
use winddown_harness::fake::Printable;
use winddown_harness::internal::{FileError, Overrides};

use crate::find::find_files;
use crate::flags::Flags;
use crate::report::FileReport;
use crate::run::Runner;
use crate::shell::shell_word;
use crate::subjects::Subjects;

impl Subjects {
    /// Is the `main` of a test target with `harness = false`: each file in and below `folder` becomes one test.
    ///
    /// Cargo starts a test in the folder of its package, so `"tests/scenarios"` is found there.
    pub fn test(self, folder: impl AsRef<Path>) -> ExitCode {
        let (flags, folder) = (Flags::parse(), folder.as_ref());
        let overrides = match Overrides::from_env() {
            Ok(overrides) => overrides,
            Err(error) => {
                eprintln!("error: {}", Printable(&error));
                return ExitCode::from(2);
            }
        };
        let runner = Arc::new(Runner { subjects: self, overrides, threads: 1 });
        let (verbose, fail_fast, failed) = (flags.is_verbose(), flags.fail_fast, Arc::new(AtomicBool::new(false)));
        let trials = find_files(&[folder.to_owned()]).into_iter().enumerate().map(|(number, file)| {
            let (runner, failed, name) = (runner.clone(), failed.clone(), test_name(folder, &file));
            Trial::ignorable_test(name.clone(), move || match fail_fast && failed.load(Relaxed) {
                true => Ok(Completion::ignored_with("after a failure")),
                false => test(&runner, file, number, &name, verbose).inspect_err(|_| failed.store(true, Relaxed)),
            })
        });
        let trials: Vec<Trial> = trials.collect();
        libtest_mimic::run(&flags.arguments(trials.iter().map(Trial::name)), trials).exit_code()
    }
}

/// `queues/late-reply.toml` is `queues::late-reply`.
fn test_name(folder: &Path, file: &Result<PathBuf, FileError>) -> String {
    let path = file.as_ref().map_or_else(|error| Path::new(&error.path), PathBuf::as_path);
    let below = path.strip_prefix(folder).ok().filter(|below| *below != Path::new("")).unwrap_or(path);
    let parts: Vec<String> = below.iter().map(|part| Printable(&part.to_string_lossy()).to_string()).collect();
    let name = parts.join("::");
    name.strip_suffix(".toml").unwrap_or(&name).to_owned()
}

fn test(
    runner: &Runner,
    file: Result<PathBuf, FileError>,
    number: usize,
    name: &str,
    verbose: bool,
) -> Result<Completion, Failed> {
    if let Some(target) = &runner.overrides.html {
        Page::path_for(target, name)
            .map_err(|refusal| format!("WINDDOWN_HTML: {}", Printable(&refusal.to_string())))?;
    }
    // Cargo would take a leading dash for a flag, and any part of a name is a filter for it.
    let command = winddown_harness::internal::test_command(&shell_word(name.trim_start_matches('-')));
    let report = file.map_or_else(FileReport::from, |path| runner.run(&path, number, &command));
    if report.skipped {
        return Ok(Completion::ignored_with("in another shard"));
    }
    let mut text = report.to_string();
    if let Some(target) = &runner.overrides.html {
        let mut page = Page::new();
        report.add_to(&mut page);
        match page.publish(target, name) {
            Ok(path) => text += &format!("\npage: {}", Printable(&path.to_string_lossy())),
            Err(error) => return Err(format!("{text}\n{}", Printable(&error.to_string())).into()),
        }
    }
    report.notes.iter().for_each(|note| eprintln!("note: {}: {}", Printable(&report.path), Printable(note)));
    // This runner captures nothing, so the summaries wait to be asked for.
    for case in report.cases.iter().filter(|case| case.is_as_expected()) {
        if verbose {
            println!("{}\n{}", report.heading(case), case.outcome);
        } else if !case.caveats().is_empty() {
            eprintln!("winddown: {}", report.heading(case));
        }
    }
    if report.is_as_expected() { Ok(Completion::Completed) } else { Err(text.into()) }
}
