//! The frozen files are as they were, and tests find the failures that release 0.1.0 saved for them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use tokio::time::sleep;
use winddown::{Ledger, Queue, Resource, Rule, Search, Window, shutdown_requested};

const FOLDER: &str = "tests/scenario-files";

#[test]
fn no_frozen_file_is_edited_or_removed() {
    let listed = fs::read_to_string(format!("{FOLDER}/digests.txt")).unwrap();
    let (listed, found): (BTreeSet<_>, _) = (listed.lines().map(str::to_owned).collect(), digests(FOLDER.as_ref()));
    let (changed, new): (Vec<_>, Vec<_>) = (listed.difference(&found).collect(), found.difference(&listed).collect());
    assert!(changed.is_empty(), "users have files like these, so put them back as they were: {changed:#?}");
    assert!(new.is_empty(), "add these lines to digests.txt: {new:#?}");
}

/// A line for each scenario file in and below `path`: its path, and the FNV-1a hash of its bytes.
fn digests(path: &Path) -> BTreeSet<String> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| digests(&entry.unwrap().path())).collect();
    }
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = fs::read(path).unwrap().into_iter().fold(0xcbf2_9ce4_8422_2325, mix);
    let name = path.strip_prefix(FOLDER).unwrap().display().to_string().replace('\\', "/");
    name.ends_with(".toml").then(|| format!("{name} {hash:016x}")).into_iter().collect()
}

/// A file can expect these too, but its run would take 30 s or need a fixture.
#[test]
fn the_rules_that_no_frozen_file_breaks_keep_their_names() {
    let names = [Rule::BLOCKED, Rule::SET_UP, Rule::TEAR_DOWN].map(Rule::name);
    assert_eq!(names, ["blocked thread", "fixture failed", "tear-down failed"]);
}

#[test]
fn each_test_finds_its_saved_failure_and_replays_it() {
    for (test, rule) in [
        ("buggy::strands", "stranded message"),
        ("buggy::miscounts_by_choice", "counts do not match"),
        ("buggy::closes_under_a_named_search", "close during use"),
        ("buggy::loses_on_the_real_clock", "counts do not match"),
        ("buggy::races_when_a_task_is_held", "wrong order"),
        ("buggy::selects_unfairly", "counts do not match"),
        ("buggy::counts_on_one_branch", "counts do not match"),
    ] {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--exact", test]).env("WINDDOWN_FAILURES", format!("{FOLDER}/v1-saved"));
        let output = command.output().unwrap();
        let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(report.contains(&format!("{rule}: ")) && report.contains("a saved failure is back"), "{report}");
    }
}

mod buggy {
    use super::*;

    #[winddown::test]
    #[ignore = "meant to fail"]
    async fn strands() {
        let jobs = Queue::new("jobs");
        jobs.send("resize photo");
        let client = jobs.client();
        tokio::spawn(async move {
            while let Ok(Some(message)) = client.receive().await {
                client.delete(&message).await.unwrap();
            }
        });
        shutdown_requested().await;
    }

    #[test]
    #[ignore = "meant to fail"]
    fn miscounts_by_choice() {
        winddown::check(|| async { shutdown_requested().await });
        winddown::check(|| async {
            if winddown::choose("size", [1, 2, 3]) == 3 {
                Ledger::new("uploads").accept("a.png");
            }
            shutdown_requested().await;
        });
    }

    #[test]
    #[ignore = "meant to fail"]
    fn closes_under_a_named_search() {
        Search::new().name("pool: one query").check(|| async {
            let pool = Resource::new("pool");
            shutdown_requested().await;
            tokio::join!(biased; pool.run("query"), async {
                sleep(std::time::Duration::from_millis(50)).await;
                pool.close().await;
            });
        });
    }

    #[test]
    #[ignore = "meant to fail"]
    fn loses_on_the_real_clock() {
        Search::new().real_time().check(|| async {
            let uploads = Ledger::new("uploads");
            tokio::spawn(async move {
                uploads.accept("a.png");
                winddown::delay("write", Window::millis(200, 300)).await;
                uploads.complete("a.png");
            });
            shutdown_requested().await;
        });
    }

    #[winddown::test]
    #[ignore = "meant to fail"]
    async fn races_when_a_task_is_held() {
        winddown::expect_sequence(["drained", "closed"]);
        shutdown_requested().await;
        let tasks = ["drained", "closed"].map(|name| winddown_tokio::spawn(async move { winddown::mark(name) }));
        for task in tasks {
            task.await.unwrap();
        }
    }

    #[winddown::test]
    #[ignore = "meant to fail"]
    async fn selects_unfairly() {
        shutdown_requested().await;
        let mut taken = Vec::new();
        for _ in 0..2 {
            taken.push(winddown_tokio::select! { () = async {} => 1, () = async {} => 2 });
        }
        if taken[0] == taken[1] {
            Ledger::new("uploads").accept("a.png");
        }
    }

    #[winddown::test]
    #[ignore = "meant to fail"]
    async fn counts_on_one_branch() {
        shutdown_requested().await;
        let mut taken = Vec::new();
        for _ in 0..2 {
            taken.push(winddown_tokio::select! { () = async {} => 1, () = async {} => 2 });
        }
        if taken[0] != taken[1] {
            Ledger::new("uploads").accept("a.png");
        }
    }
}
