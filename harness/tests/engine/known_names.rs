//! A scenario file may name whatever some run of the default search has.

use std::path::Path;

use winddown_harness::internal::Scenario;
use winddown_harness::internal::*;
use winddown_harness::*;

use super::*;

/// How many runs a survey for these steps makes, and whether it finds every name.
fn survey(steps: &str) -> (usize, bool) {
    let text = format!("version = 1\nsubject = 's'\nmode = 'replay'\nsteps = [{steps}]");
    let scenario = Scenario::parse(Path::new("a.toml"), &text).unwrap();
    let (known_names, runs) = (scenario.wanted_names(), Counter::default());
    let counted = runs.clone();
    drop(Search::new().set_by(&scenario).discovering_names(&known_names).run(move || {
        counted.add();
        (choose("cache", ["clean", "dirty"]) == "dirty").then(|| mark("flush"));
        shutdown_requested()
    }));
    assert_eq!(known_names.is_complete(), scenario.check_events(&known_names).is_ok());
    (runs.get(), known_names.is_complete())
}

#[test]
fn a_survey_goes_on_until_it_has_seen_each_name_and_option() {
    let (rare, is_found) = survey("{ wait_for = 'flush' }");
    let (mistyped, is_typo_found) = survey("{ wait_for = 'flsuh' }");
    assert!(is_found && !is_typo_found && 1 < rare && rare < mistyped);
    assert_eq!(survey("{ choose = 'cache', option = 1 }"), (1, true));
    assert!(!survey("{ choose = 'cache', option = 2 }").1);
}
