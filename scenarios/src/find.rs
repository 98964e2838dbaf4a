//! Which files a list of paths stands for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};
use winddown_harness::internal::{FileError, Store, is_scenario_name};

const MOST_FILES: usize = 100_000;

/// Each file among `paths`, and the scenario files in and below each folder, once each and in a fixed order.
///
/// A folder that has none, or that cannot be read, is an error among the others.
pub fn find_files(paths: &[PathBuf]) -> Vec<Result<PathBuf, FileError>> {
    let mut seen = BTreeSet::new();
    let mut is_new = |file: &PathBuf| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone()));
    let found = paths.iter().flat_map(|path| if path.is_dir() { in_folder(path) } else { vec![Ok(path.clone())] });
    found.filter(|file| file.as_ref().map_or(true, &mut is_new)).collect()
}

fn in_folder(folder: &Path) -> Vec<Result<PathBuf, FileError>> {
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) if error.path().is_some_and(is_hidden) => None,
        Err(error) => Some(Err(FileError::new(error.path().unwrap_or(folder), &error))),
    });
    let files: Vec<_> = files.take(MOST_FILES + 1).collect();
    match files.len() {
        0 => vec![Err(FileError::new(folder, "this folder has no scenario file. Their names end in .toml"))],
        1..=MOST_FILES => files,
        _ => vec![Err(FileError::new(folder, format!("this folder has over {MOST_FILES} scenario files")))],
    }
}

/// Saved failures are run by the file that found them, and the other names are Cargo's and npm's.
fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    match entry.file_type().is_dir() {
        _ if entry.depth() == 0 => true,
        true => !is_hidden(entry.path()) && ![Store::FOLDER, "target", "node_modules"].iter().any(|it| name == *it),
        false => is_scenario_name(entry.path()) && name != "Cargo.toml",
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
