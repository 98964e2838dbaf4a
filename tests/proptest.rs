//! Inputs and orderings, generated and shrunk together.
#![cfg(feature = "proptest")]

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{FileFailurePersistence, RngSeed, TestError, TestRunner};
use tokio::time::timeout;
use winddown::strategies::{Ordering, delays, orderings, windows};
use winddown::{Ledger, Resource, Source, shutdown_requested};

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn seeded(seed: u64) -> ProptestConfig {
    ProptestConfig {
        cases: 48,
        max_shrink_iters: 1000,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Writes each record, a large one in two parts. If `patience` runs out at the stop, the record in hand is lost.
async fn export(sizes: Vec<u32>, patience: Duration) {
    let (records, disk, ledger) = (Source::new("records"), Resource::new("disk"), Ledger::new("ledger"));
    records.emit_all(sizes.into_iter().enumerate());
    let mut records = records.stream();
    let writer = tokio::spawn(async move {
        loop {
            let (id, size) = tokio::select! {
                biased;
                () = shutdown_requested() => return,
                Some(record) = records.recv() => record,
            };
            ledger.accept(id);
            disk.run("write").await;
            if size > 4096 {
                disk.run("write the rest").await;
            }
            ledger.complete(id);
        }
    });
    shutdown_requested().await;
    drop(timeout(patience, writer).await);
}

type Case = (Ordering, Vec<u32>);

/// One write takes up to 100 ms, so it takes a large record, a slow disk and a stop in mid-record to lose one.
fn search_for_the_loss(config: ProptestConfig) -> Option<(String, Case)> {
    let strategy = (orderings(), prop::collection::vec(0..10_000u32, 0..6));
    let result = TestRunner::new(config)
        .run(&strategy, |(ordering, sizes)| Ok(ordering.check(sizes, |sizes| export(sizes, ms(150)))?));
    match result {
        Err(TestError::Fail(why, case)) => Some((why.to_string(), case)),
        other => other.map(|()| None).unwrap(),
    }
}

#[test]
fn the_input_and_the_ordering_shrink_together() {
    for seed in 1..=3 {
        let (report, (ordering, sizes)) = search_for_the_loss(seeded(seed)).unwrap();
        assert!(report.starts_with("counts do not match") && !report.contains("WINDDOWN_REPLAY"), "{report}");
        assert_eq!(sizes, [4097], "seed {seed}");
        assert_eq!(format!("{ordering:?}").matches("Perturbation").count(), 1, "seed {seed}: {ordering:?}");
    }
}

#[test]
fn a_regression_file_replays_both() {
    let file = format!("{}/regressions-{}.txt", env!("CARGO_TARGET_TMPDIR"), std::process::id()).leak();
    let saving =
        |config| ProptestConfig { failure_persistence: Some(Box::new(FileFailurePersistence::Direct(file))), ..config };
    let found = search_for_the_loss(saving(seeded(1)));
    let replayed = search_for_the_loss(saving(ProptestConfig { cases: 0, ..seeded(2) }));
    std::fs::remove_file(&*file).unwrap();
    assert_eq!(found.unwrap(), replayed.unwrap());
}

proptest! {
    #![proptest_config(seeded(1))]

    #[test]
    fn enough_patience_loses_nothing(
        sizes in prop::collection::vec(0..10_000u32, 0..6),
        patience in delays(ms(201)..=ms(60_000)),
        ordering in orderings(),
    ) {
        ordering.check(sizes, move |sizes| export(sizes, patience))?;
    }

    #[test]
    fn a_generated_window_bounds_the_fake(window in windows(ms(3)..=ms(5000)), ordering in orderings()) {
        prop_assert!(window.earliest() >= ms(3) && window.latest() <= Some(ms(5000)));
        ordering.check(window, |window| async move {
            shutdown_requested().await;
            let start = tokio::time::Instant::now();
            Resource::new("pool").close_takes(window).close().await;
            assert!((window.earliest()..=window.latest().unwrap()).contains(&start.elapsed()));
        })?;
    }
}

#[cfg(unix)]
#[test]
fn a_behaviour_that_defeats_the_stop_is_found() {
    use winddown::process::strategies::behaviours;
    use winddown::process::{Command, Program};

    let stop_kills = |waits_for_ever: bool| {
        TestRunner::new(ProptestConfig { cases: 128, ..seeded(1) })
            .run(&(behaviours(), orderings()), |(behaviour, ordering)| {
                Ok(ordering.check(behaviour, move |behaviour| async move {
                    Program::new("encoder", behaviour).may_outlive();
                    let child = Command::new("encoder").spawn();
                    shutdown_requested().await;
                    let Ok(mut child) = child else { return };
                    let limit = if waits_for_ever { Duration::MAX } else { ms(5000) };
                    drop(winddown::stops_within(ms(10_000), timeout(limit, child.kill())).await);
                })?)
            })
            .err()
    };
    let Some(TestError::Fail(_, (behaviour, ordering))) = stop_kills(true) else { panic!("no behaviour hangs") };
    assert_eq!((&*behaviour.name, ordering.is_calm()), ("survives-sigkill", true));
    assert_eq!(stop_kills(false), None);
}
