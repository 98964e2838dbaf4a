//! What the two targets on scenario files share.

use std::path::PathBuf;

use winddown::scenarios::Subjects;
use winddown::scenarios::internal::{FileReport, Runner};
use winddown_harness::internal::{Failures, Overrides};

/// Runs a file of these bytes, with two runs to a search. Nothing here can start a command.
pub fn run_file(bytes: &[u8], subjects: Subjects) -> FileReport {
    let path: PathBuf = std::env::temp_dir().join(format!("winddown-fuzz-{}.toml", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    let mut overrides = Overrides::default();
    (overrides.runs, overrides.failures) = (Some(2), Some(Failures::Off));
    let report = Runner { subjects, overrides, threads: 1 }.run(&path, 0, "");
    std::fs::remove_file(path).unwrap();
    report
}
