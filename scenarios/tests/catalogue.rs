//! The default search on every entry.

use winddown_harness::internal::SearchExt;
use winddown_harness::{Rule, Search};
use winddown_scenarios::catalogue::{Entry, Twin, entries};

fn twins(buggy: bool) -> impl Iterator<Item = (&'static Entry, &'static Twin)> {
    let twins = entries().flat_map(|entry| entry.twins.iter().map(move |twin| (entry, twin)));
    twins.filter(move |(_, twin)| twin.breaks.is_some() == buggy)
}

#[test]
fn every_entry_has_a_buggy_twin_and_a_fixed_one() {
    for entry in entries() {
        let buggy = entry.twins.iter().filter(|twin| twin.breaks.is_some()).count();
        assert!(0 < buggy && buggy < entry.twins.len(), "{}", entry.name);
    }
}

#[test]
fn every_buggy_twin_breaks_its_rule_and_its_script_replays_that() {
    for (entry, twin) in twins(true) {
        let outcome = twin.run(Search::new());
        assert!(twin.expects(&outcome), "{} {}: {outcome}", entry.name, twin.name);
        let failure = outcome.unwrap_failed();
        let Some(script) = failure.script else {
            assert_eq!(failure.rule, Rule::VACUOUS, "{} has no ordering", entry.name);
            continue;
        };
        let replayed = twin.run(Search::new().replay(script));
        assert!(twin.expects(&replayed), "{} {}: {replayed}", entry.name, twin.name);
    }
}

#[test]
fn every_fixed_twin_passes() {
    for (entry, twin) in twins(false) {
        let outcome = twin.run(Search::new());
        assert!(twin.expects(&outcome), "{} {}: {outcome}", entry.name, twin.name);
    }
}

/// The program's own coins, such as those of `select!`, make a few twins differ from search to search.
#[test]
fn the_fast_paths_change_no_outcome() {
    let mut compared = 0;
    for (entry, twin) in twins(true).chain(twins(false)) {
        let outcome = |search: Search| format!("{:#?}", twin.run(search.name("twin").runs(120)));
        let usual = outcome(Search::new());
        if usual == outcome(Search::new().without_fast_paths()) {
            compared += 1;
        } else {
            assert!((0..20).any(|_| outcome(Search::new()) != usual), "{} {} differs", entry.name, twin.name);
        }
    }
    assert!(compared >= 70, "only {compared} twins could be compared");
}
