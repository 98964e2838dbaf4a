//! Programs whose names or lifetimes differ from run to run.

use std::hash::{BuildHasher, RandomState};

use tokio::time::sleep;
use winddown_harness::*;

use super::*;

fn random() -> u64 {
    RandomState::new().hash_one(0)
}

/// Two ledgers with random names. The second has an item open for 1 ms, a minute in.
async fn two_sessions(waits: bool) {
    let open = || Ledger::new(&format!("session-{:x}-{:x}", random(), random() as u16));
    let (first, second) = (open(), open());
    let task = tokio::spawn(async move {
        first.accept(1);
        first.complete(1);
        sleep(secs(10)).await;
        second.accept(1);
        sleep(ms(1)).await;
        second.complete(1);
    });
    shutdown_requested().await;
    if waits {
        task.await.unwrap();
    }
}

#[test]
fn random_names_neither_fail_a_correct_program_nor_hide_a_bug() {
    passes(|| two_sessions(true));
    let failure = breaks(Rule::MISMATCH, || two_sessions(false));
    assert_eq!(failure.recurrence, None, "{failure}");
    let script = failure.script.unwrap();
    assert!(script.directives().contains(&Directive::WaitFor(("session-<id2>.accept", 1).into())), "{script:?}");
    let replayed = Search::new().replay(script).run(|| two_sessions(false));
    assert_eq!(replayed.unwrap_broken(Rule::MISMATCH).runs, 1);
}

#[test]
fn an_expectation_may_name_a_random_mark() {
    let marks = |times: usize| {
        Search::new().run(move || async move {
            let name = format!("closed {}", random());
            expect_once(&name);
            fake::World::current().caveat(&format!("{name} is unchecked"));
            shutdown_requested().await;
            (0..times).for_each(|_| mark(&name));
        })
    };
    assert_eq!(marks(1).unwrap_passed().caveats, ["closed <id> is unchecked"]);
    marks(2).unwrap_broken(Rule::NOT_ONCE);
}

#[test]
fn numbered_names_that_recur_keep_their_numbers() {
    let summary = passes(|| async {
        let work = Work::new(&format!("lane-{}", choose("lane", 0..12))).may_be_cut_off();
        tokio::spawn(work.run(1));
        shutdown_requested().await;
    });
    assert!(summary.stops_during("lane-0") > 0 && summary.stops_during("lane-11") > 0, "{summary}");
}

/// The first run has a task left at the stop request, and then one run in `period` does.
fn sometimes_alive(period: usize) -> Outcome {
    let runs = Counter::default();
    Search::new().runs(10).run(move || {
        let lives = runs.get().is_multiple_of(period);
        runs.add();
        async move {
            tokio::spawn(sleep(if lives { secs(9000) } else { ms(1) }));
            shutdown_requested().await;
        }
    })
}

#[test]
fn a_rare_lifetime_is_not_taken_for_state_that_survives() {
    sometimes_alive(300).unwrap_passed();
    sometimes_alive(usize::MAX).unwrap_broken(Rule::STATE_SURVIVES);
}

#[test]
fn an_id_may_be_short_glued_to_a_word_or_one_of_two() {
    let names: [fn() -> String; 4] = [
        || format!("jobs-{:04x}", random() as u16),
        || format!("jobs{:x}", random()),
        || format!("inbox.{:x}.{:x}", random(), random()),
        || format!("user {:x} order {:x}", random(), random()),
    ];
    for name in names {
        let summary = passes(move || async move {
            tokio::spawn(Work::new(&name()).may_be_cut_off().run(1));
            shutdown_requested().await;
        });
        assert!(summary.in_flight.len() == 1 && summary.in_flight[0].name.ends_with("<id>"), "{summary}");
    }
}

#[test]
fn a_script_follows_a_name_whose_id_is_another_process_s() {
    let upload = |pid: u32| async move {
        tokio::spawn(Work::new(&format!("upload-{pid}")).run(1));
        sleep(ms(1)).await;
        shutdown_requested().await;
    };
    let script = Script::new().hold("upload-4107.busy").wait_for("upload-4107.start").stop();
    Search::new().replay(script).run(move || upload(5230)).unwrap_broken(Rule::WORK_CUT_OFF);
}
