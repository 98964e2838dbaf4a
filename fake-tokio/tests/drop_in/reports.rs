use std::future::pending;

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use winddown::{Rule, expect_no_task_left, shutdown_requested, stops_within};

use crate::{SECOND, breaks, passes};

/// `reports.rs:N`, for the line that ends in this comment.
fn line(label: &str) -> String {
    let index = include_str!("reports.rs").lines().position(|line| line.ends_with(&format!("// {label}")));
    format!("reports.rs:{}", index.unwrap() + 1)
}

async fn consume(mut jobs: mpsc::Receiver<()>) {
    while jobs.recv().await.is_some() {} // receive
}

#[test]
fn a_hang_report_gives_the_line_where_each_task_waits() {
    let failure = breaks(Rule::OVERRUN, || async {
        let (_sender, jobs) = mpsc::channel(1);
        let (mut tasks, never) = (JoinSet::new(), CancellationToken::new());
        tasks.spawn(consume(jobs)); // consumer
        for never in [never.clone(), never.clone(), never] {
            let wait = async move { never.cancelled().await }; // token
            tasks.spawn(wait); // crowd
        }
        tokio::spawn(async {});
        shutdown_requested().await;
        stops_within(SECOND, tasks.join_all()).await; // join
    });
    let detail = failure.detail.as_deref().unwrap().replace("fake-tokio/", "").replace("tests/drop_in/", "");
    let expected = [
        format!("the test body waits at {}", line("join")),
        format!("the task spawned at {} waits at {}", line("consumer"), line("receive")),
        format!("3 tasks spawned at {} wait at {}", line("crowd"), line("token")),
    ];
    assert_eq!(detail, expected.join("\n"));
}

async fn leaves_a_task(aborts: bool) {
    expect_no_task_left();
    let task = tokio::spawn(pending::<()>()); // forgotten
    shutdown_requested().await;
    if aborts {
        task.abort();
    }
}

#[test]
fn a_task_that_outlives_the_stop_is_named_by_its_spawn_site() {
    let failure = breaks(Rule::TASK_LEFT, || leaves_a_task(false));
    assert!(failure.message.starts_with("1 task") && failure.message.ends_with(&line("forgotten")), "{failure}");
    passes(|| leaves_a_task(true));
}

#[test]
fn a_killed_program_leaves_no_task() {
    passes(|| async {
        expect_no_task_left();
        tokio::spawn(pending::<()>());
        shutdown_requested().await;
        winddown::kill().await;
    });
}

#[test]
fn a_saved_ordering_names_no_line() {
    async fn pump() {}
    let failure = breaks(Rule::PANIC, || async {
        shutdown_requested().await;
        let (first, second) = (tokio::spawn(pump()), tokio::spawn(pump()));
        second.await.unwrap();
        assert!(first.is_finished());
    });
    let script = failure.script.unwrap();
    assert!(script.directives().iter().any(|line| line.event().is_some_and(|at| at.name == "task:pump.turn")));
}

#[cfg(all(tokio_unstable, feature = "taskdump"))]
#[test]
fn with_a_task_dump_the_report_has_the_lines_of_other_crates_tasks() {
    let failure = breaks(Rule::OVERRUN, || async {
        let ((_sender, jobs), tracker) = (mpsc::channel(1), tokio_util::task::TaskTracker::new());
        tracker.spawn(consume(jobs)); // tracked
        tokio::spawn(async {});
        shutdown_requested().await;
        tracker.close();
        stops_within(SECOND, tracker.wait()).await;
    });
    let detail = failure.detail.as_deref().unwrap().replace("fake-tokio/", "").replace("tests/drop_in/", "");
    let expected = format!("the task spawned at {} waits at {}", line("tracked"), line("receive"));
    assert_eq!(detail.lines().last(), Some(&*expected), "{failure}");
}
