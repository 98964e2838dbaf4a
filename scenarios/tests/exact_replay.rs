//! Where tokio's coins are ours, a failure needs no retry. `REPLAYS` sets how often each is replayed.
#![cfg(any(tokio_unstable, feature = "drop-in"))]

use winddown_harness::Search;
use winddown_scenarios::catalogue::entries;

#[test]
fn every_failure_in_the_catalogue_replays_at_once_with_the_same_story() {
    let replays: u32 = std::env::var("REPLAYS").map_or(5, |count| count.parse().expect("REPLAYS is a number"));
    let mut replayed = 0;
    for entry in entries() {
        for twin in entry.twins.iter().filter(|twin| twin.breaks.is_some()) {
            let failure = twin.run(Search::new()).unwrap_failed();
            let Some(script) = &failure.script else { continue };
            for _ in 0..replays {
                let again = twin.run(Search::new().replay(script.clone())).unwrap_failed();
                assert_eq!((again.runs, &again.story), (1, &failure.story), "{} {}", entry.name, twin.name);
            }
            replayed += 1;
        }
    }
    assert!(replayed > 0);
    println!("{replayed} failures, {replays} replays of each");
}
