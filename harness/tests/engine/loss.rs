//! Work that the stop or the exit ends early.

use tokio::time::{sleep, timeout};
use winddown_harness::*;

use super::*;

/// Gives the job up at the stop request, and then does `afterwards`.
async fn give_up(work: Work, afterwards: impl AsyncFnOnce(Work)) {
    tokio::select! {
        biased;
        _ = work.run(7) => shutdown_requested().await,
        () = shutdown_requested() => afterwards(work).await,
    }
}

#[test]
fn work_that_the_stop_cancels_is_lost() {
    let failure = breaks(Rule::WORK_CUT_OFF, || give_up(Work::new("upload"), async |_| {}));
    assert_eq!(failure.message, "upload on #7 was cancelled by the stop, and nothing did it again");
}

#[test]
fn work_that_is_done_again_is_not_lost() {
    passes(|| give_up(Work::new("upload"), async |work| work.run(7).await.unwrap()));
    breaks(Rule::WORK_CUT_OFF, || give_up(Work::new("upload"), async |work| work.run(8).await.unwrap()));
}

#[test]
fn one_line_allows_the_loss_and_it_is_counted() {
    let summary = passes(|| give_up(Work::new("upload").may_be_cut_off(), async |_| {}));
    assert!(summary.times_decided("upload.cancelled") > 0);
}

#[test]
fn work_that_an_abort_ends_at_the_exit_is_lost() {
    breaks(Rule::WORK_CUT_OFF, || async {
        let job = tokio::spawn(Work::new("upload").run(1));
        shutdown_requested().await;
        job.abort();
    });
}

#[test]
fn a_jobs_own_timeout_is_no_loss_though_it_falls_in_the_stop() {
    let summary = passes(|| async {
        let work = Work::new("upload");
        let jobs = tokio::spawn(async move {
            for job in 0..3 {
                let _ = timeout(ms(300), work.run(job)).await;
            }
        });
        shutdown_requested().await;
        jobs.await.unwrap();
    });
    assert!(summary.times_decided("upload.cancelled") > 0);
}

#[test]
fn a_jobs_own_timeout_is_no_loss_if_it_is_jittered_or_the_stop_only_starts_the_job() {
    let random = || std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0);
    passes(move || async move {
        let job = tokio::spawn(timeout(ms(400 + random() % 200), Work::new("upload").run(random())));
        shutdown_requested().await;
        let _ = job.await;
    });
    passes(|| async {
        let _ = timeout(secs(60), shutdown_requested()).await;
        let _ = timeout(ms(500), Work::new("flush").run(1)).await;
        shutdown_requested().await;
    });
}

#[test]
fn a_stop_that_cancels_sooner_than_the_jobs_own_timeout_is_a_loss() {
    breaks(Rule::WORK_CUT_OFF, || async {
        let job = tokio::spawn(timeout(ms(500), Work::new("upload").run(1)));
        shutdown_requested().await;
        sleep(ms(200)).await;
        job.abort();
    });
}

#[test]
fn work_that_the_exit_keeps_from_starting_is_lost() {
    let flush = |awaits: bool| {
        Search::new().run(move || async move {
            let work = Work::new("flush");
            shutdown_requested().await;
            let flush = tokio::spawn(work.run(1));
            if awaits {
                flush.await.unwrap().unwrap();
            }
        })
    };
    assert!(flush(false).unwrap_broken(Rule::WORK_CUT_OFF).message.contains("about to start"));
    flush(true).unwrap_passed();
}

#[test]
fn a_program_that_always_ends_before_the_stop_is_noted_or_if_it_errs_no_pass() {
    let ends = |result: Result<(), ()>| {
        Search::new().run(move || async move {
            let program = async {
                let _ = timeout(ms(5), shutdown_requested()).await;
                result
            };
            let _ = run_and_stop(program, || {}, secs(1)).await;
        })
    };
    assert!(ends(Ok(())).unwrap_passed().caveats[0].contains("returned before the stop request"));
    assert!(ends(Err(())).unwrap_broken(Rule::VACUOUS).message.contains("returned `Err` at 5ms"));
}

#[test]
fn a_timeout_that_the_stop_sets_is_a_loss() {
    let drain_for = |limit| {
        Search::new().run(move || async move {
            let mut job = tokio::spawn(Work::new("upload").run(1));
            shutdown_requested().await;
            if timeout(limit, &mut job).await.is_err() {
                job.abort();
            }
        })
    };
    drain_for(ms(300)).unwrap_broken(Rule::WORK_CUT_OFF);
    drain_for(secs(2)).unwrap_passed();
}

#[test]
fn the_loser_of_two_attempts_at_one_item_is_no_loss() {
    passes(|| async {
        let work = Work::new("lookup");
        shutdown_requested().await;
        tokio::select! {
            _ = work.run(1) => {}
            _ = work.run(1) => {}
        }
    });
}
