//! What a test keeps on disk: its saved failures and its page.

use std::path::{Path, PathBuf};

use super::overrides::Failures;
use super::replay::Caller;
use super::runner::Execute;
use super::settings::{Mode, Settings};
use super::watchdog::supervise;
use super::{Overrides, Search};
use crate::file::{FileError, Scenario, Store};
use crate::report::{Failure, Outcome, Page};
use crate::rule::{Rule, Violation};

/// Makes the search of a test, with its saved failures ahead of it and its page after it.
pub(super) fn check(search: Search, caller: &Caller, overrides: &Overrides, execute: &Execute) -> Outcome {
    let store = store(&search, caller, overrides);
    let mut settings = search.settings;
    settings.finds_nearest_pass |= search.is_test && overrides.html.is_some();
    let run = |settings: Settings| match settings.resolve(caller, overrides) {
        Ok(settings) => supervise(settings, execute.clone()).sign(caller),
        Err(misuse) => Failure::from(misuse).into(),
    };
    let replay = |saved: &Scenario| {
        refuse_set_up(saved)?;
        let unpinned = Settings { mode: Mode::Explore, script: Default::default(), ..settings.clone() };
        Ok(run(saved.configure(Search { settings: unpinned, ..Search::new() }).settings))
    };
    let (title, page_target) = (caller.title(), overrides.html.as_ref().filter(|_| search.is_test));
    if let Some(Err(refusal)) = page_target.map(|target| Page::path_for(target, &title)) {
        return Failure::from(Violation::new(Rule::MISUSE, format!("WINDDOWN_HTML: {refusal}"))).into();
    }
    let mut outcome = match store {
        Some(store) => store.around((&title, None), replay, || run(settings.clone())).unwrap_or_else(unreadable),
        None => run(settings.clone()),
    };
    if let Some(target) = page_target {
        let mut page = Page::new();
        page.add(&title, &outcome, None);
        match (page.publish(target, &title), &mut outcome) {
            (Ok(path), Outcome::Failed(failure)) => failure.page = Some(path.display().to_string()),
            (Ok(_), Outcome::Passed(_)) => {}
            (Err(error), Outcome::Failed(failure)) => failure.notes.push(error.to_string()),
            (Err(error), Outcome::Passed(_)) => {
                outcome = Failure::from(Violation::new(Rule::MISUSE, error.to_string())).into()
            }
        }
    }
    outcome
}

fn store(search: &Search, caller: &Caller, overrides: &Overrides) -> Option<Store> {
    if !search.settings.mode.searches() || overrides.token.as_ref().is_some_and(|token| token.test == caller.digest()) {
        return None;
    }
    let root = match (&search.failures, &overrides.failures) {
        (Some(Failures::In(folder)), _) => return Some(Store::new(folder, [])),
        (Some(Failures::Off), _) | (None, Some(Failures::Off)) => return None,
        (None, _) if !search.is_test => return None,
        (None, Some(Failures::In(root))) => root.clone(),
        (None, None) => PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR")?).join(Store::FOLDER),
    };
    let names = caller.path()?;
    Some(Store::new(&root, std::iter::once(test_target()?.as_str()).chain(names.iter().map(String::as_str))))
}

/// The test targets of a package may have tests of the same name. Cargo names a binary `target-hash`.
pub(crate) fn test_target() -> Option<String> {
    let program = std::env::current_exe().ok()?;
    let stem = Path::new(&program).file_stem()?.to_str()?;
    let is_hash = |hash: &str| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    Some(stem.rsplit_once('-').filter(|(_, hash)| is_hash(hash)).map_or(stem, |(target, _)| target).to_owned())
}

fn refuse_set_up(saved: &Scenario) -> Result<(), FileError> {
    if let Some(table) = ["queue", "process", "platform", "exec"].into_iter().find_map(|key| saved.get(key)) {
        return Err(table.error("a test builds its own fakes, so its saved failure cannot set any up"));
    }
    match saved.cases() {
        [case] if case.breaks.is_none() => Ok(()),
        cases => Err(cases[0].place.error("a saved failure has one subject, its test, which must pass")),
    }
}

fn unreadable(error: FileError) -> Outcome {
    let message = "a saved failure of this test cannot be read. Mend the file, or delete it";
    Failure::from(Violation::new(Rule::MISUSE, message).detail(error.to_string())).into()
}
