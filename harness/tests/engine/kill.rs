use tokio::time::sleep;
use winddown_harness::report::EntryKind;
use winddown_harness::*;

use super::*;

struct CompletesOnDrop(Ledger);

impl Drop for CompletesOnDrop {
    fn drop(&mut self) {
        self.0.complete(1);
    }
}

#[test]
fn a_killed_program_earns_nothing_from_its_destructors() {
    let body = |successor: bool| async move {
        let jobs = Ledger::new("jobs");
        jobs.accept(1);
        let (guard, ticks) = (CompletesOnDrop(jobs.clone()), Counter::default());
        let ticking = ticks.clone();
        tokio::spawn(async move {
            let _guard = guard;
            loop {
                sleep(secs(1)).await;
                ticking.add();
            }
        });
        shutdown_requested().await;
        kill().await;
        let (at_kill, time) = (ticks.get(), fake::World::current().now());
        sleep(secs(5)).await;
        assert_eq!((ticks.get(), fake::World::current().now()), (at_kill, time + secs(5)));
        if successor {
            tokio::spawn(async move { jobs.complete(1) }).await.unwrap();
        }
    };
    let failure = breaks(Rule::MISMATCH, move || body(false));
    assert!(failure.story.iter().any(|entry| entry.kind == EntryKind::Kill));
    passes(move || body(true));
}

#[test]
fn work_that_a_kill_ends_is_not_cut_off() {
    passes(|| async {
        let work = Work::new("job").must_finish();
        tokio::spawn(work.run(1));
        shutdown_requested().await;
        kill().await;
        assert_eq!(work.tally(1).running(), 0);
        work.run(1).await.unwrap();
    });
}

#[test]
fn a_future_is_cancelled_at_each_of_its_awaits() {
    let body = |unsafe_await: usize| async move {
        let reached = Counter::default();
        let finished = cancel_anywhere("transfer", async {
            for step in 1..=40 {
                reached.set(step);
                sleep(ms(1)).await;
            }
        });
        assert!(finished.await.is_some() || reached.get() != unsafe_await);
    };
    for unsafe_await in [1, 23, 40] {
        let failure = breaks(Rule::PANIC, move || body(unsafe_await));
        assert!(failure.story[0].what.ends_with(&format!("await number {unsafe_await}")), "{failure}");
    }
    passes(move || body(0));
}
