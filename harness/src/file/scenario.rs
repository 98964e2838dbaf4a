//! One scenario file, read and checked.

use std::path::{Path, PathBuf};

use super::error::FileError;
use super::value::{Data, Table, Value};
use super::{expect, parse, steps};
use crate::model::{Expectation, Script};

pub(super) const VERSION: i128 = 1;
pub(super) const OPENING_KEYS: [&str; 5] = ["version", "description", "subject", "mode", "steps"];
/// The tables that say what the subject runs among. Other crates read them.
pub(super) const SETTING_TABLES: [&str; 4] = ["queue", "process", "platform", "exec"];
const SEARCH_KEYS: [&str; 4] = ["runs", "seed", "real_time", "exhaustive"];
/// What a saved failure has if its run was not exact.
pub(super) const INEXACT_SEARCH: &str = "
[search]
real_time = true
";
const MOST_SUBJECTS: usize = 1000;
const MOST_RUNS: u64 = 100_000_000;

/// A scenario file.
#[derive(Clone, Debug)]
pub struct Scenario {
    path: PathBuf,
    root: Value,
    description: Option<String>,
    cases: Vec<Case>,
    replays: bool,
    script: Script,
    pub(crate) expectations: Vec<Expectation>,
    pub(super) expected_events: Vec<Value>,
    pub(crate) runs: Option<u64>,
    pub(crate) seed: Option<u64>,
    pub(crate) real_time: bool,
    pub(crate) exhaustive: Option<u32>,
}

/// One subject of a file, and how it must fare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// The subject's name. That of a command is `exec`.
    pub subject: String,
    /// Where the file names it.
    pub place: Value,
    /// The name of the rule that it must break. Without one it must pass.
    pub breaks: Option<String>,
}

impl Scenario {
    /// Reads the file at `path`.
    pub fn load(path: &Path) -> Result<Scenario, FileError> {
        Scenario::of(path, parse::read(path)?)
    }

    /// Reads `text`. Errors name `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Scenario, FileError> {
        Scenario::of(path, parse::parse(path, text.as_bytes())?)
    }

    fn of(path: &Path, root: Value) -> Result<Scenario, FileError> {
        // The version comes first, since a later one may have keys that this one lacks.
        match (Table { whole: &root, entries: root.entries()? }).get("version") {
            Some(Value { data: Data::Number(VERSION), .. }) | None => {}
            Some(newer @ Value { data: Data::Number(VERSION..), .. }) => {
                return Err(newer.error(format!("this winddown reads version {VERSION} only. Update winddown")));
            }
            Some(other) => return Err(other.error(format!("expected `version = {VERSION}`, a number with no quotes"))),
        }
        let top = root.table(&[&OPENING_KEYS[..], &SETTING_TABLES, &["search", "expect"]].concat())?;
        if top.get("version").is_none() {
            return Err(FileError::new(path, format!("a scenario file needs `version = {VERSION}` at its top")));
        }
        let none = Value::of_entries([]);
        let search = top.get("search").unwrap_or(&none).table(&SEARCH_KEYS)?;
        let expect = top.get("expect").unwrap_or(&none).table(&expect::KEYS)?;
        let mut cases = read_cases(path, top)?;
        expect.read("breaks", |breaks| expect::read_breaks(breaks, &mut cases))?;
        let replays = top.read("mode", |mode| mode.one_of("mode", &[("search", false), ("replay", true)]))?;
        let replays = replays.unwrap_or(false);
        if let Some(unused) = ["runs", "seed", "exhaustive"].iter().find_map(|key| search.get(key).filter(|_| replays))
        {
            return Err(unused.error("this sets up a search, and `mode = \"replay\"` makes none"));
        }
        let mut expected_events = Vec::new();
        Ok(Scenario {
            path: path.to_owned(),
            description: top.read("description", Value::text)?.map(str::to_owned),
            cases,
            replays,
            script: steps::read(top.items("steps")?)?,
            expectations: expect::read(expect, &mut expected_events)?,
            expected_events,
            runs: search.read("runs", |runs| runs.number(1..=MOST_RUNS))?,
            seed: search.read("seed", |seed| seed.number(0..=u64::MAX))?,
            real_time: search.read("real_time", Value::switch)?.unwrap_or(false),
            exhaustive: search.read("exhaustive", |most| most.number(0..=100))?.map(|most| most as u32),
            root,
        })
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the file says that it is about.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// Its subjects.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Its steps.
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// Whether the steps are the one ordering to run, with no search.
    pub fn replays(&self) -> bool {
        self.replays
    }

    /// Whether other work on the machine could disturb its runs: they are on the real clock, as those of a command are.
    pub fn needs_machine_alone(&self) -> bool {
        self.real_time || self.get("exec").is_some()
    }

    /// Whether shards can share its runs. They cannot share one ordering, or the duty to find a failure.
    pub fn is_divisible(&self) -> bool {
        !self.replays && self.exhaustive.is_none() && self.cases.iter().all(|case| case.breaks.is_none())
    }

    /// The first table that sets up a fake, a platform or a command.
    pub(crate) fn set_up(&self) -> Option<&Value> {
        SETTING_TABLES.into_iter().find_map(|key| self.get(key))
    }

    /// A value at the top of the file, such as the `queue`, `process`, `platform` or `exec` table.
    pub fn get(&self, key: &str) -> Option<&Value> {
        Table { whole: &self.root, entries: self.root.entries().ok()? }.get(key)
    }

    /// This saved failure, as it runs ahead of the file that found it.
    ///
    /// Release 0.1.0 saved no `platform` that was given as text, and did save `reached`, which one run need not meet.
    pub(super) fn saved_by(mut self, finder: &Scenario) -> Scenario {
        self.expectations.retain(|it| !matches!(it, Expectation::Reached(_)) || !finder.expectations.contains(it));
        let platform = finder.get("platform").filter(|it| !it.is_table() && self.get("platform").is_none());
        if let (Some(platform), Data::Table(entries)) = (platform, &mut self.root.data) {
            entries.push((Value::of_text("platform"), platform.clone()));
        }
        self
    }
}

fn read_cases(path: &Path, top: Table<'_>) -> Result<Vec<Case>, FileError> {
    let case = |subject: &str, place: &Value| Case { subject: subject.to_owned(), place: place.clone(), breaks: None };
    let subjects = match (top.get("subject"), top.get("exec")) {
        (Some(subjects), None) => subjects,
        (None, Some(exec)) => return Ok(vec![case("exec", exec)]),
        (Some(subject), Some(_)) => return Err(subject.error("a file has a `subject` or an [exec] table, not both")),
        (None, None) => return Err(FileError::new(path, "a scenario file needs a `subject` or an [exec] table")),
    };
    if !(1..=MOST_SUBJECTS).contains(&subjects.items()?.len()) {
        return Err(subjects.error(format!("a file has 1 to {MOST_SUBJECTS} subjects")));
    }
    let mut cases: Vec<Case> = Vec::new();
    for subject in subjects.items()? {
        let name = subject.name()?;
        if cases.iter().any(|case| case.subject == name) {
            return Err(subject.error(format!("`{name}` is listed twice")));
        }
        cases.push(case(name, subject));
    }
    Ok(cases)
}
