//! A scenario file may name whatever some run of the default search has.

use std::path::Path;

use winddown_harness::file::Scenario;
use winddown_harness::*;

use super::*;

/// How many runs a survey for these steps makes, and whether it finds every name.
fn survey(steps: &str) -> (usize, bool) {
    let text = format!("version = 1\nsubject = 's'\nmode = 'replay'\nsteps = [{steps}]");
    let scenario = Scenario::parse(Path::new("a.toml"), &text).unwrap();
    let (census, runs) = (scenario.census(), Counter::default());
    let counted = runs.clone();
    drop(scenario.configure(Search::new()).survey(&census).run(move || {
        counted.add();
        (choose("cache", ["clean", "dirty"]) == "dirty").then(|| mark("flush"));
        shutdown_requested()
    }));
    assert_eq!(census.is_complete(), scenario.check_events(&census).is_ok());
    (runs.get(), census.is_complete())
}

#[test]
fn a_survey_goes_on_until_it_has_seen_each_name_and_option() {
    let (rare, is_found) = survey("{ wait_for = 'flush' }");
    let (mistyped, is_typo_found) = survey("{ wait_for = 'flsuh' }");
    assert!(is_found && !is_typo_found && 1 < rare && rare < mistyped);
    assert_eq!(survey("{ choose = 'cache', option = 1 }"), (1, true));
    assert!(!survey("{ choose = 'cache', option = 2 }").1);
}
