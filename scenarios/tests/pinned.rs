//! The files that pin the catalogue's orderings.

use std::collections::BTreeSet;
use std::path::PathBuf;

use winddown_harness::internal::{Overrides, Scenario};
use winddown_scenarios::Subjects;
use winddown_scenarios::catalogue::entries;
use winddown_scenarios::internal::{Runner, find_files};

const HOW: &str = "`cargo run -p winddown-scenarios --example pin` writes the files that are missing";

fn files() -> impl Iterator<Item = PathBuf> {
    find_files(&["pinned".into()]).into_iter().map(Result::unwrap)
}

#[test]
fn every_twin_is_in_a_file_that_expects_what_the_catalogue_does() {
    let cases = files().flat_map(|path| Scenario::load(&path).unwrap().cases().to_vec());
    let pinned: BTreeSet<_> = cases.map(|case| (case.subject, case.breaks)).collect();
    let twins = entries().flat_map(|entry| entry.twins.iter().map(move |twin| (entry.name, twin)));
    let twins: BTreeSet<_> = twins
        .map(|(entry, twin)| (format!("{entry}/{}", twin.name), twin.breaks.map(|rule| rule.to_string())))
        .collect();
    let odd: Vec<_> = twins.symmetric_difference(&pinned).collect();
    assert!(odd.is_empty(), "{odd:?}. {HOW}");
}

#[test]
fn every_file_goes_as_it_expects() {
    let runner = Runner { subjects: Subjects::of_catalogue(), overrides: Overrides::default(), threads: 1 };
    for path in files() {
        let report = runner.run(&path, 0, "cargo run -- run scenarios");
        assert!(
            report.is_as_expected() && report.notes.is_empty(),
            "{report}\n{:?}\nIf the entry has changed, delete its file. {HOW}",
            report.notes
        );
    }
}
