use std::sync::{LazyLock, OnceLock};

use tokio_util::sync::CancellationToken;
use winddown_harness::*;

use super::*;

#[test]
fn a_test_that_never_waits_for_the_stop_is_vacuous() {
    breaks(Rule::VACUOUS, || tokio::time::sleep(secs(1)));
}

#[test]
fn a_ledger_that_nothing_enters_is_vacuous() {
    breaks(Rule::VACUOUS, || async {
        Ledger::new("jobs");
        shutdown_requested().await;
    });
}

#[test]
fn a_static_token_is_named_as_surviving_state() {
    static SPAWNED: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
    breaks(Rule::STATE_SURVIVES, || async {
        let worker = tokio::spawn(SPAWNED.cancelled());
        shutdown_requested().await;
        SPAWNED.cancel();
        worker.await.unwrap();
    });
    static DRIVEN: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);
    breaks(Rule::STATE_SURVIVES, || run_and_stop(DRIVEN.cancelled(), || DRIVEN.cancel(), secs(1)));
}

#[test]
fn a_check_carried_over_from_another_run_is_named() {
    static JOBS: OnceLock<Ledger> = OnceLock::new();
    let failure = breaks(Rule::STATE_SURVIVES, || async {
        let jobs = JOBS.get_or_init(|| Ledger::new("jobs"));
        jobs.accept(1);
        jobs.complete(1);
        shutdown_requested().await;
    });
    assert!(failure.message.contains("from an earlier run is used at"), "{failure}");
}

#[test]
#[should_panic(expected = "this needs a run")]
fn a_check_outside_a_run_says_where_to_build_it() {
    Ledger::new("jobs");
}

#[tokio::test]
async fn a_search_inside_a_runtime_is_refused() {
    assert!(breaks(Rule::MISUSE, shutdown_requested).message.contains("inside a tokio runtime"));
}

#[test]
fn a_real_socket_under_the_paused_clock_names_the_real_clock() {
    let failure = breaks(Rule::UNSUPPORTED, || async {
        tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    });
    assert!(failure.to_string().contains("real_time"));
}

#[test]
fn block_in_place_is_a_limit_of_ours() {
    let failure = breaks(Rule::UNSUPPORTED, || async { tokio::task::block_in_place(|| ()) });
    assert!(failure.to_string().contains("winddown exec"));
}

#[test]
fn impossible_settings_are_refused() {
    for search in [Search::new().runs(0), Search::new().threads(0)] {
        assert_eq!(search.run(shutdown_requested).unwrap_failed().rule, Rule::MISUSE);
    }
    assert!(["0/2", "3/2", "1", "a/b"].iter().all(|shard| shard.parse::<Shard>().is_err()));
}

#[cfg(target_os = "linux")]
#[test]
fn waiting_for_a_real_thread_is_a_limit_of_ours() {
    let failure = breaks(Rule::UNSUPPORTED, || async {
        let (done, flushed) = tokio::sync::oneshot::channel();
        shutdown_requested().await;
        std::thread::spawn(move || {
            std::thread::sleep(ms(200));
            done.send(())
        });
        stops_within(secs(30), flushed).await.unwrap();
    });
    assert!(failure.to_string().contains("real thread"), "{failure}");
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn waiting_for_a_named_thread_is_a_limit_of_ours_in_the_body_or_in_a_task() {
    async fn flush() {
        let (done, flushed) = tokio::sync::oneshot::channel();
        let work = move || {
            std::thread::sleep(ms(100));
            done.send(())
        };
        std::thread::Builder::new().name("flusher".into()).spawn(work).unwrap();
        flushed.await.unwrap();
    }
    for in_task in [false, true] {
        let failure = breaks(Rule::UNSUPPORTED, move || async move {
            shutdown_requested().await;
            stops_within(secs(30), async {
                if in_task { tokio::spawn(flush()).await.unwrap() } else { flush().await }
            })
            .await;
        });
        assert!(failure.to_string().contains("real thread"), "{failure}");
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_real_overrun_stands_beside_a_logging_thread_and_the_blocking_pool() {
    for name in [None, Some("logger")] {
        breaks(Rule::OVERRUN, move || async move {
            let (log, lines) = std::sync::mpsc::channel();
            let thread = name.into_iter().fold(std::thread::Builder::new(), |thread, name| thread.name(name.into()));
            thread.spawn(move || lines.iter().count()).unwrap();
            tokio::task::spawn_blocking(|| ()).await.unwrap();
            shutdown_requested().await;
            log.send("stopping").unwrap();
            stops_within(secs(30), tokio::time::sleep(secs(31))).await;
        });
    }
}

#[cfg(unix)]
#[test]
fn process_exit_cannot_pass_for_a_pass() {
    const INNER: &str = "EXIT_IN_RUN";
    if std::env::var_os(INNER).is_some() {
        return check(|| async { std::process::exit(0) });
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.arg("process_exit_cannot_pass").env(INNER, "1").output().unwrap();
    assert_eq!(output.status.code(), Some(101));
    assert!(String::from_utf8_lossy(&output.stderr).contains("winddown exec"));
}

#[test]
fn a_lasting_blocking_call_is_a_limit_of_ours() {
    let outcome = Search::new().blocked_after(secs(1)).run(|| async {
        let (lines, mut received) = tokio::sync::mpsc::channel::<()>(1);
        let writer = tokio::task::spawn_blocking(move || while received.blocking_recv().is_some() {});
        shutdown_requested().await;
        drop(lines);
        writer.await.unwrap();
    });
    assert_eq!(outcome.unwrap_failed().rule, Rule::UNSUPPORTED);
}
