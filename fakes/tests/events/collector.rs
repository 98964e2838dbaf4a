use winddown_fakes::Collector;
use winddown_harness::{Item, Rule, shutdown_requested};

use crate::{breaks, passes, places};

async fn stopped_with_one_artifact() -> Collector {
    let report = Collector::new("report");
    report.accept("first");
    report.add("first");
    shutdown_requested().await;
    report
}

#[test]
fn finalizing_gives_the_artifacts() {
    passes(|| async {
        let report = stopped_with_one_artifact().await;
        assert!(!report.is_finalized());
        assert_eq!(report.finalize(), [Item::from("first")]);
        assert!(report.is_finalized());
    });
}

#[test]
fn an_accepted_event_with_no_artifact_fails_at_the_finalize() {
    let failure = breaks(Rule::MISMATCH, || async {
        let report = stopped_with_one_artifact().await;
        report.accept("second");
        report.finalize();
    });
    assert!(failure.message.contains("not completed: \"second\""), "{failure}");
}

#[test]
fn an_artifact_from_a_leftover_task_names_both_places() {
    let failure = breaks(Rule::ADDED_AFTER_FINALIZE, || async {
        let report = stopped_with_one_artifact().await;
        report.finalize();
        tokio::spawn(async move { report.add("late") });
    });
    assert_eq!(places(&failure), 2, "{failure}");
}

#[test]
fn it_is_finalized_exactly_once() {
    let never = breaks(Rule::NOT_ONCE, || async { drop(stopped_with_one_artifact().await) });
    assert_eq!(never.message, "report was never finalized");
    let twice = breaks(Rule::NOT_ONCE, || async {
        let report = stopped_with_one_artifact().await;
        report.finalize();
        report.finalize();
    });
    assert_eq!(places(&twice), 2, "{twice}");
}
