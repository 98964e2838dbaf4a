//! The programs that files can name.

use std::collections::BTreeMap;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use winddown_harness::internal::{Case, FileError, Scenario, Store, Value};
use winddown_harness::{Outcome, Search};

use crate::set_up::{Fakes, SetUp};

type Body = Arc<dyn Fn(Fakes) -> Pin<Box<dyn Future<Output = ()>>> + Send + Sync>;
type PrepareCommand = fn(&Scenario, &Value) -> Result<Prepared, FileError>;

/// Test bodies by name, for scenario files to run.
#[derive(Clone, Default)]
#[must_use = "subjects do nothing until files are run on them"]
pub struct Subjects {
    bodies: BTreeMap<String, Body>,
    commands: Option<PrepareCommand>,
}

/// A subject that is ready to run. See [`with_commands`].
pub struct Prepared {
    /// Makes the search that it is given, which has the file's steps, expectations and settings.
    pub run: Box<dyn Fn(Search) -> Outcome>,
    /// Events that a file may name even if no run has them.
    pub events: Vec<String>,
}

impl Subjects {
    /// No subjects yet.
    pub fn new() -> Subjects {
        Subjects::default()
    }

    /// Registers a test body, as `winddown::check` takes one. Each run hands it the fakes that the file sets up.
    ///
    /// # Panics
    /// If the name is taken.
    #[track_caller]
    pub fn add<F: Future<Output = ()> + 'static>(
        mut self,
        name: &str,
        body: impl Fn(Fakes) -> F + Send + Sync + 'static,
    ) -> Subjects {
        let earlier = self.bodies.insert(name.to_owned(), Arc::new(move |fakes| Box::pin(body(fakes))));
        assert!(earlier.is_none(), "winddown: the subject {name:?} is registered twice");
        self
    }

    /// Every twin of the catalogue, as `entry/twin`.
    #[cfg(feature = "catalogue")]
    pub fn of_catalogue() -> Subjects {
        let twins = crate::catalogue::entries().flat_map(|entry| entry.twins.iter().map(move |twin| (entry, twin)));
        twins.fold(Subjects::new(), |subjects, (entry, twin)| {
            subjects.add(&format!("{}/{}", entry.name, twin.name), |_| (twin.body)())
        })
    }

    pub(crate) fn prepare(&self, scenario: &Scenario, case: &Case, set_up: &Arc<SetUp>) -> Result<Prepared, FileError> {
        if let Some(exec) = scenario.get("exec") {
            if let Some(table) = ["process", "platform"].into_iter().find_map(|key| scenario.get(key)) {
                return Err(table.error("this sets up a subject in Rust. The settings of a command go in [exec]"));
            }
            let prepare = self.commands.ok_or_else(|| exec.error("only `winddown run` starts a command"))?;
            return prepare(scenario, exec);
        }
        let body = self.bodies.get(&case.subject).ok_or_else(|| self.unknown(scenario, case))?.clone();
        let set_up = set_up.clone();
        let run = move |search: Search| {
            let (body, set_up) = (body.clone(), set_up.clone());
            search.run(move || {
                let (body, set_up) = (body.clone(), set_up.clone());
                async move { body(set_up.build()).await }
            })
        };
        Ok(Prepared { run: Box::new(run), events: Vec::new() })
    }

    fn unknown(&self, scenario: &Scenario, case: &Case) -> FileError {
        if scenario.path().iter().any(|part| part == Store::FOLDER) {
            let subject = &case.subject;
            return case.place.error(format!("`{subject}` is no subject here. `cargo test` runs its saved failures"));
        }
        case.place.unknown("subject", self.bodies.keys().map(String::as_str))
    }
}

/// Lets files have an `[exec]` table in place of a subject. `prepare` reads that table.
///
/// Such files run one at a time. A saved failure has a copy of the table, and lies in another folder.
pub fn with_commands(subjects: Subjects, prepare: PrepareCommand) -> Subjects {
    Subjects { commands: Some(prepare), ..subjects }
}

impl fmt::Debug for Subjects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.bodies.keys()).finish()
    }
}
