use pretty_assertions::assert_eq;
use winddown_harness::*;

use super::*;

#[test]
#[cfg_attr(tokio_unstable, ignore = "the hooked level names the task by its spawn site")]
fn the_report_reads_as_a_story() {
    let failure = breaks(Rule::MISMATCH, || async {
        let uploads = Ledger::new("uploads");
        tokio::spawn(async move {
            uploads.accept("a\u{1b}[2J.png");
            delay("write", ms(1)..=ms(9)).await;
            uploads.complete("a\u{1b}[2J.png");
        });
        shutdown_requested().await;
    });
    let report = failure.to_string().replace(failure.token.as_ref().unwrap(), "TOKEN");
    let expected = format!(
        r#"counts do not match: uploads accepted 1 and completed 0; not completed: "a\u{{1b}}[2J.png"
found in run {}, shrunk to 3 steps ({})

      time  who    what
       0ms  task 1 accepts "a\u{{1b}}[2J.png" in uploads  harness/tests/engine/report.rs:12
       0ms  ------ shutdown requested ------
       0ms  test   returns

  Diff < accepted / completed > :
  <"a\u{{1b}}[2J.png"

Stop taking new items first, then wait until every accepted item is done.
replay: WINDDOWN_REPLAY=TOKEN cargo test -p winddown-harness report::the_report_reads_as_a_story"#,
        failure.runs, failure.level
    );
    assert_eq!(report, expected);
}

#[test]
fn a_long_story_keeps_the_lines_about_the_item() {
    let failure = breaks(Rule::MISMATCH, || async {
        let jobs = Ledger::new("jobs");
        for job in 0..5000 {
            jobs.accept(job);
            if job != 1234 {
                jobs.complete(job);
            }
        }
    });
    let report = failure.to_string();
    assert!(report.lines().count() < 30 && report.contains("accepts #1234") && report.contains("<#1234"), "{report}");
}

#[test]
#[should_panic(expected = "expected \"hang\", but the search failed otherwise")]
fn another_rule_does_not_pass_for_the_expected_one() {
    breaks(Rule::HANG, || async {});
}

#[test]
#[should_panic(expected = "stop overran its bound: still not finished after 2s")]
fn check_panics_with_the_report() {
    check(|| async {
        shutdown_requested().await;
        stops_within(secs(2), std::future::pending::<()>()).await;
    });
}

#[test]
fn a_story_that_is_long_with_repeats_keeps_what_happened_once() {
    let failure = breaks(Rule::OVERRUN, || async {
        shutdown_requested().await;
        stops_within(secs(2), async {
            for pass in 0.. {
                mark(if pass == 100 { "lost the lease" } else { "polled" });
                tokio::time::sleep(ms(10)).await;
            }
        })
        .await;
    });
    let report = failure.to_string();
    assert!(report.lines().count() < 30 && report.contains("lost the lease"), "{report}");
}

#[test]
#[cfg_attr(tokio_unstable, ignore = "the hooked level lists the tasks")]
fn a_hang_with_no_other_clue_says_how_to_list_the_tasks() {
    async fn wait_for_ever(on_work: bool) {
        shutdown_requested().await;
        let never = std::future::pending::<()>;
        stops_within(secs(2), async { if on_work { Work::new("job").wrap(1, never()).await } else { never().await } })
            .await;
    }
    assert!(breaks(Rule::OVERRUN, || wait_for_ever(false)).to_string().contains("--cfg tokio_unstable"));
    assert!(!breaks(Rule::OVERRUN, || wait_for_ever(true)).to_string().contains("--cfg tokio_unstable"));
}

#[test]
fn the_end_of_a_delay_reads_as_an_act_of_its_task() {
    let failure = breaks(Rule::PANIC, || async {
        delay("connect", ms(1)..=ms(1)).await;
        panic!("no");
    });
    assert!(failure.story.iter().any(|entry| entry.what == "finishes connect, begun at 0ms"), "{failure}");
}
