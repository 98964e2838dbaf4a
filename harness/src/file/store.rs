//! Saved failures: a folder of scenario files that run ahead of a search.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::error::FileError;
use super::scenario::Scenario;
use crate::model::{Digest, Rule};
use crate::report::destination::{file_name, is_scenario_name};
use crate::report::{Failure, Outcome, Saved};

/// These say nothing about an ordering, or would not recur in one run.
const NOT_WORTH_SAVING: [Rule; 3] = [Rule::MISUSE, Rule::UNSUPPORTED, Rule::STATE_SURVIVES];

/// The saved failures of one test, or of one subject of a file.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// The name of the folder that holds every store, unless `WINDDOWN_FAILURES` names another.
    pub const FOLDER: &str = "winddown-failures";

    /// The store under `root` that these names lead to, a folder for each. They may hold any text.
    pub fn new<'a>(root: &Path, names: impl IntoIterator<Item = &'a str>) -> Store {
        Store { folder: names.into_iter().fold(root.to_owned(), |folder, name| folder.join(file_name(name))) }
    }

    /// Runs each saved file through `replay`. If none fails, makes the `search` and saves its failure.
    ///
    /// A file whose ordering can no longer happen fails the outcome, unless the search has a real failure to report.
    pub fn replay_then_search(
        &self,
        (subject, found_by): (&str, Option<&Scenario>),
        mut replay: impl FnMut(&Scenario) -> Result<Outcome, FileError>,
        search: impl FnOnce() -> Outcome,
    ) -> Result<Outcome, FileError> {
        let (files, mut stale) = (self.files()?, None);
        for file in &files {
            let (scenario, path) = (found_by.into_iter().fold(Scenario::load(file)?, Scenario::saved_by), shown(file));
            let Outcome::Failed(mut failure) = replay(&scenario)? else { continue };
            if failure.script.is_some() {
                failure.saved = Some(Saved::Recurred { path });
                return Ok(Outcome::Failed(failure));
            }
            scenario.locate(&mut failure);
            failure.saved = Some(Saved::Stale { path });
            stale.get_or_insert(failure);
        }
        Ok(match (search(), stale) {
            (Outcome::Failed(mut failure), _) => {
                failure.saved = self.save(&failure, subject, found_by);
                Outcome::Failed(failure)
            }
            (Outcome::Passed(_), Some(stale)) => Outcome::Failed(stale),
            (Outcome::Passed(mut summary), None) => {
                summary.saved_failures = files.len() as u64;
                if !files.is_empty() && !summary.level.is_exact() {
                    let caveat = "its saved failures did not recur, which is no proof where runs are not exact";
                    summary.caveats.push(caveat.into());
                    summary.notes.push(caveat.into());
                }
                Outcome::Passed(summary)
            }
        })
    }

    fn files(&self) -> Result<Vec<PathBuf>, FileError> {
        let listed = fs::read_dir(&self.folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = match listed {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
            listed => listed.map_err(|error| FileError::new(&self.folder, error))?,
        };
        files.retain(|file| is_scenario_name(file) && file.is_file());
        files.sort();
        Ok(files)
    }

    fn save(&self, failure: &Failure, subject: &str, found_by: Option<&Scenario>) -> Option<Saved> {
        let text =
            Scenario::text_of(failure, subject, found_by).filter(|_| !NOT_WORTH_SAVING.contains(&failure.rule))?;
        let lines = failure.script.iter().flat_map(|script| script.directives());
        let ordering = Digest::of(&lines.map(ToString::to_string).collect::<String>());
        let stem = file_name(&failure.rule.name().replace(' ', "-"));
        let path = |copy: u64| self.folder.join(format!("{stem}-{:08x}.toml", ordering.with(copy).0 as u32));
        // What is past the format's limits would fail every later run of the test as a bad file.
        let readable = Scenario::parse(&path(0), &text).map_err(|error| io::Error::other(error.message));
        Some(match readable.and_then(|scenario| self.publish(&text, &scenario, path)) {
            Ok(path) => Saved::Written { path: shown(&path) },
            Err(error) => Saved::Unwritten { path: shown(&path(0)), cause: error.to_string(), text },
        })
    }

    /// The file appears whole or not at all, and a link never replaces one that exists.
    fn publish(&self, text: &str, scenario: &Scenario, path: impl Fn(u64) -> PathBuf) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        let draft = Draft::write(&self.folder, text)?;
        for path in (0..100).map(path) {
            match fs::hard_link(&draft.0, &path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    if Scenario::load(&path).is_ok_and(|known| known.script() == scenario.script()) {
                        return Ok(path);
                    }
                }
                linked => return linked.map(|()| path),
            }
        }
        Err(ErrorKind::AlreadyExists.into())
    }
}

/// A hidden file that no other thread or process has, and that is removed on drop.
struct Draft(PathBuf);

impl Draft {
    fn write(folder: &Path, text: &str) -> io::Result<Draft> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        loop {
            let path = folder.join(format!(".{}-{}.draft", std::process::id(), COUNT.fetch_add(1, Relaxed)));
            let mut file = match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                created => created?,
            };
            let draft = Draft(path);
            file.write_all(text.as_bytes())?;
            return file.sync_all().map(|()| draft);
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.0));
    }
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}
