//! Runs one file on each of its subjects.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use winddown_harness::internal::{Case, Failures, FileError, KnownNames, Overrides, Scenario, SearchExt, Store};
use winddown_harness::{Outcome, Rule, Search, Shard, Violation};

use crate::report::{CaseReport, FileReport};
use crate::set_up::SetUp;
use crate::shell::set_replay;
use crate::subjects::{Prepared, Subjects};

/// Some files would disturb each other's times, ports and servers.
static MACHINE: Mutex<()> = Mutex::new(());

/// Runs scenario files.
#[derive(Clone, Debug)]
pub struct Runner {
    /// What the files can name.
    pub subjects: Subjects,
    /// The settings that come before the files' own.
    pub overrides: Overrides,
    /// How many threads a search on the virtual clock may use.
    pub threads: usize,
}

impl Runner {
    /// Runs the file at `path`. Its `number` among all the files says which shard has it, if shards cannot share it.
    ///
    /// `command` is what runs this file again, for the last line of a report.
    pub fn run(&self, path: &Path, number: usize, command: &str) -> FileReport {
        let mut report = FileReport { path: path.display().to_string(), ..FileReport::default() };
        report.error = Scenario::load(path).and_then(|scenario| self.fill(&mut report, &scenario, number)).err();
        report.cases.iter_mut().for_each(|case| set_replay(&mut case.outcome, command));
        report
    }

    fn fill(&self, report: &mut FileReport, scenario: &Scenario, number: usize) -> Result<(), FileError> {
        report.description = scenario.description().map(str::to_owned);
        let set_up = Arc::new(SetUp::read(scenario)?);
        let prepare = |case| Ok((case, self.subjects.prepare(scenario, case, &set_up)?));
        let cases = scenario.cases().iter().map(prepare).collect::<Result<Vec<_>, FileError>>()?;
        report.skipped = !scenario.is_divisible() && self.overrides.shard.is_some_and(|it| !it.owns(number as u64));
        if report.skipped {
            return Ok(());
        }
        let _alone = scenario.needs_machine_alone().then(|| MACHINE.lock().unwrap_or_else(PoisonError::into_inner));
        let known_names = scenario.wanted_names();
        for (case, subject) in &cases {
            subject.events.iter().for_each(|event| known_names.declare(event));
            let start = Instant::now();
            let outcome = self.judge(scenario, case, subject, &known_names)?;
            if let Some(misuse) = outcome.failure().filter(|it| it.rule == Rule::MISUSE && case.breaks.is_none()) {
                return Err(case.place.error(format!("{}: {}", misuse.rule, misuse.message)));
            }
            let (subject, must_break) = (case.subject.clone(), case.breaks.clone());
            report.cases.push(CaseReport { subject, must_break, outcome, took: start.elapsed() });
        }
        // A file may be there to show that an event never comes.
        let absences = [Rule::UNREACHED.name(), Rule::SCRIPT_MISSED.name()];
        if scenario.cases().iter().filter_map(|case| case.breaks.as_deref()).any(|rule| absences.contains(&rule)) {
            return Ok(());
        }
        set_up.wanted_events(scenario).iter().for_each(|event| known_names.want(event, 0));
        for (_, subject) in cases.iter().take_while(|_| !known_names.is_complete()) {
            drop((subject.run)(Search::new().set_by(scenario).discovering_names(&known_names)));
        }
        let notes = set_up.check_used(scenario, &known_names).and_then(|()| scenario.check_events(&known_names));
        if notes.is_err() {
            // These only repeat the error.
            report.cases.retain(|case| case.outcome.failure().is_some_and(|failure| failure.script.is_some()));
        }
        report.notes = notes?;
        Ok(())
    }

    fn judge(
        &self,
        scenario: &Scenario,
        case: &Case,
        subject: &Prepared,
        known_names: &KnownNames,
    ) -> Result<Outcome, FileError> {
        let stem = scenario.path().file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}/{}", case.subject);
        let search = || {
            let mut outcome = (subject.run)(self.search(scenario, &name).noting_names(known_names));
            if let Outcome::Failed(failure) = &mut outcome {
                scenario.locate(failure);
                if failure.off_script && case.breaks.as_deref() == Some(failure.rule.name()) {
                    let message =
                        format!("the subject broke `{}`, but never got to the \"stop\" of the steps", failure.rule);
                    **failure = Violation::new(Rule::SCRIPT_MISSED, message).into();
                }
            }
            outcome
        };
        let root = match &self.overrides.failures {
            _ if scenario.replays() || case.breaks.is_some() || self.overrides.has_token() => return Ok(search()),
            Some(Failures::Off) => return Ok(search()),
            Some(Failures::In(root)) => root.clone(),
            None => scenario.path().with_file_name(Store::FOLDER),
        };
        let replay = |saved: &Scenario| {
            let subject = self.subjects.prepare(saved, case, &Arc::new(SetUp::read(saved)?))?;
            Ok((subject.run)(self.search(saved, &name)))
        };
        Store::new(&root, [&*stem, &case.subject]).replay_then_search((&case.subject, Some(scenario)), replay, search)
    }

    fn search(&self, scenario: &Scenario, name: &str) -> Search {
        let mut overrides = self.overrides.clone();
        if !scenario.is_divisible() {
            overrides.shard = Some(Shard::WHOLE);
        }
        let search = Search::new().set_by(scenario).name(name).overrides(overrides);
        let search = if scenario.needs_machine_alone() { search } else { search.threads(self.threads) };
        if self.overrides.html.is_some() { search.nearest_pass() } else { search }
    }
}
