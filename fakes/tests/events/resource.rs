use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use winddown_fakes::{Guarded, Resource};
use winddown_harness::{Rule, kill, shutdown_requested, stops_within};

use crate::{GRACE, breaks, passes, places};

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn a_close_during_an_operation_names_both_places() {
    let failure = breaks(Rule::CLOSE_DURING_USE, || async {
        let page = Resource::new("page");
        let mut screenshot = Box::pin(page.run("screenshot"));
        tokio::select! {
            biased;
            () = &mut screenshot => {}
            () = shutdown_requested() => {}
        }
        page.close().await;
    });
    assert_eq!(places(&failure), 2, "{failure}");
}

#[test]
fn an_operation_after_the_close_names_both_places_even_from_a_leftover_task() {
    let failure = breaks(Rule::USE_AFTER_CLOSE, || async {
        let page = Resource::new("page");
        shutdown_requested().await;
        page.close().await;
        tokio::spawn(page.run("screenshot"));
    });
    assert_eq!(places(&failure), 2, "{failure}");
}

#[test]
fn a_cancelled_operation_is_no_longer_under_way() {
    let summary = passes(|| async {
        let page = Resource::new("page").must_close();
        let task = tokio::spawn(page.run("screenshot"));
        shutdown_requested().await;
        task.abort();
        drop(task.await);
        page.close().await;
    });
    assert!(summary.stops_during("page.use") > 0, "{summary}");
}

#[test]
fn a_close_that_waits_ends_after_the_operations_under_way() {
    passes(|| async {
        let pool = Resource::new("pool").takes(3 * SECOND).close_takes(SECOND).close_waits();
        shutdown_requested().await;
        let start = Instant::now();
        tokio::join!(biased; pool.run("query"), pool.close());
        assert_eq!(start.elapsed(), 4 * SECOND);
    });
}

#[test]
fn a_second_close_joins_one_that_was_abandoned() {
    passes(|| async {
        let socket = Resource::new("socket").close_takes(3 * SECOND).must_close();
        shutdown_requested().await;
        let start = Instant::now();
        assert!(!socket.is_closed());
        assert!(timeout(SECOND, socket.close()).await.is_err());
        assert!(socket.is_closed());
        stops_within(GRACE, socket.close()).await;
        assert_eq!(start.elapsed(), 3 * SECOND);
    });
}

#[test]
fn a_close_that_must_finish_is_not_left_to_a_task() {
    let failure = breaks(Rule::LEFT_OPEN, || async {
        let socket = Resource::new("socket").close_takes(2 * SECOND).must_close();
        shutdown_requested().await;
        tokio::spawn(socket.close());
        sleep(SECOND).await;
    });
    assert!(failure.message.contains("still closing"), "{failure}");
}

struct Database;

impl Database {
    async fn query(&self) {
        sleep(SECOND).await;
    }

    async fn close(&self) {}
}

async fn query_and_close(waits: bool) {
    let database = Guarded::new("database", Arc::new(Database));
    let handle = database.clone();
    let task = tokio::spawn(async move {
        if !handle.is_closed() {
            handle.get().query().await;
        }
    });
    shutdown_requested().await;
    if waits {
        task.await.unwrap();
    }
    database.closing().close().await;
}

#[test]
fn a_guarded_object_is_in_use_across_the_await() {
    assert_eq!(places(&breaks(Rule::CLOSE_DURING_USE, || query_and_close(false))), 2);
    passes(|| query_and_close(true));
}

#[test]
fn closing_one_guarded_handle_closes_its_clones() {
    breaks(Rule::USE_AFTER_CLOSE, || async {
        let mut lines = Guarded::new("lines", Vec::new());
        shutdown_requested().await;
        drop(lines.clone().into_closing());
        lines.get_mut().push("late");
    });
}

async fn commit_in_a_task(db: Resource, end: impl AsyncFnOnce(tokio::task::JoinHandle<()>)) {
    let commit = tokio::spawn(db.run("commit"));
    sleep(Duration::from_millis(1)).await;
    shutdown_requested().await;
    end(commit).await
}

#[test]
fn an_operation_that_the_exit_cuts_off_is_lost() {
    let failure = breaks(Rule::WORK_CUT_OFF, || commit_in_a_task(Resource::new("db"), async |_| {}));
    assert!(failure.message.starts_with("`commit` on db, begun at "), "{failure}");
    passes(|| commit_in_a_task(Resource::new("db"), async |commit| commit.await.unwrap()));
}

#[test]
fn an_operation_may_be_given_up_killed_or_allowed_to_be_cut_off() {
    passes(|| {
        commit_in_a_task(Resource::new("db"), async |commit| {
            commit.abort();
            let _ = commit.await;
        })
    });
    passes(|| commit_in_a_task(Resource::new("db"), async |_| kill().await));
    passes(|| commit_in_a_task(Resource::new("db").may_be_cut_off(), async |_| {}));
}

#[test]
fn an_abort_that_is_not_awaited_or_a_late_spawn_is_cut_off_too() {
    breaks(Rule::WORK_CUT_OFF, || commit_in_a_task(Resource::new("db"), async |commit| commit.abort()));
    breaks(Rule::WORK_CUT_OFF, || async {
        let db = Resource::new("db");
        shutdown_requested().await;
        tokio::spawn(db.run("commit"));
    });
}

#[test]
fn allowing_one_handle_to_be_cut_off_leaves_the_others_checked() {
    let with_health_check = || {
        let db = Resource::new("db");
        tokio::spawn(db.clone().may_be_cut_off().run("ping"));
        db
    };
    passes(move || commit_in_a_task(with_health_check(), async |commit| commit.await.unwrap()));
    breaks(Rule::WORK_CUT_OFF, move || commit_in_a_task(with_health_check(), async |_| {}));
}
