//! Which failures on the real clock are believed. The driver measures no stalls, so the machine's load plays no part.

use winddown_harness::*;

use super::*;

/// Whether a search reports `rule`, when the runs that `breaks` picks by number break it.
fn stands(rule: Rule, breaks: fn(usize) -> bool) -> bool {
    let runs = Counter::default();
    let outcome = Search::new().real_time().runs(1).drive(move |driver| {
        runs.add();
        if breaks(runs.get()) {
            driver.world().fail(Violation::new(rule, "as the test asks"));
        }
    });
    matches!(outcome, Outcome::Failed(failure) if failure.rule == rule)
}

#[test]
fn a_failure_that_no_load_explains_stands_though_it_never_recurs() {
    assert!(stands(Rule::MISMATCH, |run| run == 1));
    assert!(stands(Rule::OVERRUN, |run| run == 1));
}
