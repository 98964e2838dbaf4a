//! Each failure of the catalogue tells the same story when its token is replayed in a new process. `REPLAYS` sets how
//! many processes each gets.

use std::process::Command;

use winddown_harness::{Failure, Search};
use winddown_scenarios::catalogue::{Twin, entries};

/// Where tokio's coins are ours, a failure needs no retry.
const AT_ONCE: bool = cfg!(any(tokio_unstable, feature = "drop-in"));

fn buggy_twins() -> impl Iterator<Item = (String, &'static Twin)> {
    let twins =
        entries().flat_map(|entry| entry.twins.iter().map(|twin| (format!("{}/{}", entry.name, twin.name), twin)));
    twins.filter(|(_, twin)| twin.breaks.is_some())
}

fn account(failure: &Failure, runs: u64) -> String {
    format!("{} in run {:?}: {:?}", failure.rule, AT_ONCE.then_some(runs), failure.story)
}

#[test]
#[ignore = "the new process of the test below"]
fn replay() {
    let wanted = std::env::var("TWIN").expect("TWIN names a buggy twin");
    let (name, twin) = buggy_twins().find(|(name, _)| *name == wanted).unwrap();
    let failure = twin.run(Search::new().name(name)).unwrap_failed();
    println!("{}", account(&failure, failure.runs));
}

#[test]
fn every_failure_in_the_catalogue_replays_with_the_same_story_in_a_new_process() {
    let replays: u32 = std::env::var("REPLAYS").map_or(2, |count| count.parse().expect("REPLAYS is a number"));
    let mut replayed = 0;
    for (name, twin) in buggy_twins() {
        let failure = twin.run(Search::new().name(&name)).unwrap_failed();
        let Some(token) = &failure.token else { continue };
        let mut process = Command::new(std::env::current_exe().unwrap());
        process
            .args(["--ignored", "--exact", "--nocapture", "replay"])
            .env("TWIN", &name)
            .env("WINDDOWN_REPLAY", token);
        // One run could not find most of these bugs afresh.
        process.env("WINDDOWN_RUNS", "1");
        let expected = account(&failure, 1);
        for _ in 0..replays {
            let printed = String::from_utf8(process.output().unwrap().stdout).unwrap();
            assert!(printed.contains(&expected), "{name}\nexpected {expected}\n{printed}");
        }
        replayed += 1;
    }
    assert!(replayed > 0);
    println!("{replayed} failures, {replays} replays of each");
}
