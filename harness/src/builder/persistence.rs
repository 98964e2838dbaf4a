//! What a test keeps on disk: its saved failures and its page.

use std::path::PathBuf;

use super::caller::Caller;
use super::{Failures, Overrides, Search, misuse};
use crate::file::{FileError, Scenario, Store};
use crate::report::destination::test_target;
use crate::report::{Failure, Outcome, Page};

/// Makes `search` through `run`, with its saved failures ahead of it and its page after it.
pub(super) fn with_files(
    search: &Search,
    caller: &Caller,
    overrides: &Overrides,
    run: &dyn Fn(Search) -> Outcome,
) -> Outcome {
    let replay = |saved: &Scenario| {
        refuse_set_up(saved)?;
        let mut unpinned = search.clone();
        (unpinned.settings.method, unpinned.settings.script) = Default::default();
        Ok(run(unpinned.with_file(saved)))
    };
    let (title, page_target) = (caller.title(), overrides.html.as_ref().filter(|_| search.is_test));
    if let Some(Err(refusal)) = page_target.map(|target| Page::path_for(target, &title)) {
        return misuse(format!("WINDDOWN_HTML: {refusal}")).into();
    }
    let mut outcome = match store(search, caller, overrides) {
        Some(store) => {
            store.replay_then_search((&title, None), replay, || run(search.clone())).unwrap_or_else(unreadable)
        }
        None => run(search.clone()),
    };
    if let Some(target) = page_target {
        let mut page = Page::new();
        page.add(&title, &outcome, None);
        match (page.publish(target, &title), &mut outcome) {
            (Ok(path), Outcome::Failed(failure)) => failure.page = Some(path.display().to_string()),
            (Ok(_), Outcome::Passed(_)) => {}
            (Err(error), Outcome::Failed(failure)) => failure.notes.push(error.to_string()),
            (Err(error), Outcome::Passed(_)) => outcome = misuse(error.to_string()).into(),
        }
    }
    outcome
}

fn store(search: &Search, caller: &Caller, overrides: &Overrides) -> Option<Store> {
    if !search.settings.method().searches()
        || overrides.token.as_ref().is_some_and(|token| token.test == caller.digest())
    {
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

fn refuse_set_up(saved: &Scenario) -> Result<(), FileError> {
    if let Some(table) = saved.set_up() {
        return Err(table.error("a test builds its own fakes, so its saved failure cannot set any up"));
    }
    match saved.cases() {
        [case] if case.breaks.is_none() => Ok(()),
        cases => Err(cases[0].place.error("a saved failure has one subject, its test, which must pass")),
    }
}

fn unreadable(error: FileError) -> Outcome {
    let message = "a saved failure of this test cannot be read. Mend the file, or delete it";
    Failure { detail: Some(error.to_string()), ..misuse(message) }.into()
}
