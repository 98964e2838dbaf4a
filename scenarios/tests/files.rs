//! Files on subjects of a user's own.

use std::path::{Path, PathBuf};
use std::time::Duration;

use winddown_harness::fake::{Shared, World};
use winddown_harness::internal::{Overrides, Scenario};
use winddown_harness::report::Saved;
use winddown_harness::{Script, choose, delay, mark, shutdown_requested};
use winddown_scenarios::internal::{FileReport, Runner, find_files};
use winddown_scenarios::{Fakes, Subjects};

fn scratch() -> PathBuf {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("scenario-files").join(std::thread::current().name().unwrap());
    drop(std::fs::remove_dir_all(&folder));
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn run_in(folder: &Path, subjects: Subjects, overrides: Overrides, rest: &str) -> FileReport {
    let path = folder.join("a.toml");
    std::fs::write(&path, format!("version = 1\nsubject = 's'\n{rest}")).unwrap();
    Runner { subjects, overrides, threads: 1 }.run(&path, 0, "again")
}

fn run<F: Future<Output = ()> + 'static>(rest: &str, body: fn(Fakes) -> F) -> FileReport {
    let mut overrides = Overrides::default();
    overrides.runs = Some(30);
    run_in(&scratch(), Subjects::new().add("s", body), overrides, rest)
}

#[track_caller]
fn assert_passes(report: FileReport) {
    assert!(report.is_as_expected() && report.cases.len() == 1, "{report}");
}

/// Takes one message, and hands it back unless it is buggy.
async fn taker(fakes: Fakes, buggy: bool) {
    let client = fakes.queue("jobs").client();
    let taken = tokio::spawn(client.receive());
    mark("started");
    choose("size", ["small", "large"]);
    shutdown_requested().await;
    if (!buggy || taken.is_finished())
        && let Ok(Some(message)) = taken.await.unwrap()
    {
        client.release(&message).await.unwrap();
    }
}

#[test]
fn the_subject_gets_the_queue_that_the_file_describes() {
    let file = "mode = 'replay'\n[queue.jobs]\npreload = ['a', { body = 'b', delay = '1m' }]\n\
                visibility_timeout = '7s'\nreply_time = '300ms'\nwork.takes = '2s'\nredelivery = 'any'\n\
                fail_next = { operation = 'receive', fault = 'throttled' }";
    assert_passes(run(file, |fakes| async move {
        let (queue, now) = (fakes.queue("jobs"), || World::current().now().as_millis());
        assert_eq!((queue.bodies(), queue.counts().delayed), (vec!["a".to_owned(), "b".to_owned()], 1));
        queue.client().receive().await.unwrap_err();
        let start = now();
        let message = queue.client().receive().await.unwrap().unwrap();
        assert_eq!(now() - start, 300);
        fakes.work("jobs").run(&message).await.unwrap();
        assert_eq!(now() - start, 2300);
        queue.client().receive().await.unwrap().unwrap();
        assert_eq!(now() - start, 7300);
        shutdown_requested().await;
    }));
}

#[test]
fn the_subject_gets_the_platform_that_the_file_describes() {
    assert_passes(run("[platform]\nname = 'docker'\ngrace = '1m 30s'\npid_1 = false", |fakes| async move {
        let docker = winddown_fakes::platform::Platform::docker();
        assert_eq!(fakes.platform(), Some(docker.grace(Duration::from_secs(90)).pid_1(false)));
        shutdown_requested().await;
    }));
}

#[cfg(unix)]
#[test]
fn a_spawned_program_behaves_as_the_file_says() {
    let subject = |fakes: Fakes| async move {
        let error = winddown_process::Command::new("tool").spawn().unwrap_err();
        assert_eq!((error.kind(), fakes.program("tool").unwrap().spawns().len()), (std::io::ErrorKind::NotFound, 1));
        shutdown_requested().await;
    };
    assert_passes(run("process.tool.behaviour = 'not-found'", subject));
    let both = run("process.tool.behaviour = ['not-found', 'permission-denied']", subject);
    assert_eq!(both.cases[0].outcome.failure().unwrap().rule, winddown_harness::Rule::PANIC);
}

#[test]
fn a_name_that_nothing_has_and_a_setting_that_nothing_takes_are_errors_at_their_lines() {
    for (rest, message) in [
        ("steps = [{ wait_for = 'jobs.recieve' }, 'stop']", "Did you mean `jobs.receive`?"),
        ("steps = [{ hold = 'jobs.reqest' }]\nmode = 'replay'", "Did you mean `jobs.request`?"),
        ("steps = [{ choose = 'size', option = 2 }]", "The last is 1"),
        ("expect.never_after = ['stated', 'stop']\nmode = 'replay'", "Did you mean `started`?"),
        ("expect.once = 'stated'\nexpect.breaks = 'not exactly once'", "Did you mean `started`?"),
        ("[queue.job]\nsend = 'a'", "Did you mean `jobs`?"),
        ("queue.jobs.work.takes = '1s'", "no subject calls `Fakes::work`"),
        ("platform = 'docker'", "no subject calls `Fakes::platform`"),
        ("platform = 'dokcer'", "`docker`?"),
        ("platform = { name = 'docker', grase = '1s' }", "`grace`?"),
        ("platform = { name = 'docker', grace = 30 }", "with its unit"),
        ("platform = { name = 'docker', stop_signal = 'INT grace=1s' }", "is not one of"),
        ("platform = 'docker grace=1M'", "Minutes are `m`"),
        ("queue.send = 'a'", "[queue.NAME]"),
        ("queue.jobs.faults = 'lost-reply'", "Did you mean `lost_reply`?"),
        ("queue.jobs.visibility_timeout = '13h'", "43200s"),
        ("queue.jobs.send = ''", "must not be empty"),
        ("queue.'a b'.send = 'a'", "name"),
        ("queue.jobs.fail_next = { operation = 'send', fault = 'duplicate' }", "cannot strike"),
        #[cfg(unix)]
        ("process.tool.behaviour = 'ignores_sigint'", "Did you mean `ignores-sigint`?"),
        #[cfg(unix)]
        ("process.tool.behaviour = 'any'", "no subject spawns `tool`"),
    ] {
        let report = run(rest, |fakes| taker(fakes, false));
        assert!(
            report.error.as_ref().is_some_and(|it| it.line == Some(3) && it.message.contains(message)),
            "{rest}: {report}"
        );
    }
}

#[test]
fn an_event_that_comes_too_seldom_is_a_failure_and_a_lost_preference_is_a_note() {
    let report =
        run("mode = 'replay'\nsteps = [{ wait_for = 'started', nth = 2 }, 'stop']", |fakes| taker(fakes, false));
    assert!(report.error.is_none() && report.to_string().contains("a.toml:4 asks"), "{report}");
    let report = run("steps = ['stop', 'if_possible', { wait_for = 'stated' }]", |fakes| taker(fakes, false));
    assert!(report.is_as_expected() && report.notes[0].contains("Did you mean `started`?"), "{report}");
}

#[test]
fn a_subject_that_was_meant_to_fail_must_break_that_very_rule() {
    let expects = |rule: &str, subject: fn(Fakes) -> _| {
        run(&format!("queue.jobs.preload = 'a'\nexpect.breaks = '{rule}'"), subject).is_as_expected()
    };
    assert!(expects("stranded message", |fakes| taker(fakes, true)));
    assert!(!expects("hang", |fakes| taker(fakes, true)));
    assert!(!expects("stranded message", |fakes| taker(fakes, false)));
}

#[test]
fn an_expected_failure_counts_only_in_the_ordering_of_the_steps() {
    for (mode, nth) in [("replay", 1), ("replay", 2), ("search", 1), ("search", 2)] {
        let file =
            format!("mode = '{mode}'\nsteps = [{{ wait_for = 'a', nth = {nth} }}, 'stop']\nexpect.breaks = 'panic'");
        let report = run(&file, |_| async {
            mark("a");
            shutdown_requested().await;
            panic!("in any ordering");
        });
        assert_eq!((report.is_as_expected(), report.error.is_none()), (nth == 1, true), "{file}: {report}");
    }
}

#[test]
fn a_file_saves_its_failure_beside_it_with_its_fakes_and_runs_that_first() {
    let folder = scratch();
    let subjects = |buggy| Subjects::new().add("s", move |fakes| taker(fakes, buggy));
    let run = |buggy| {
        run_in(&folder, subjects(buggy), Overrides::default(), "queue.jobs.preload = 'a'").cases.remove(0).outcome
    };
    let Some(Saved::Written { path }) = run(true).unwrap_failed().saved else { panic!("it was not saved") };
    assert!(Path::new(&path).starts_with(folder.join("winddown-failures/a/s")));
    assert_eq!(find_files(std::slice::from_ref(&folder)), [Ok(folder.join("a.toml"))]);
    assert_eq!(run(false).unwrap_passed().saved_failures, 1);
    assert!(matches!(run(true).unwrap_failed().saved, Some(Saved::Recurred { .. })));
    let alone = |buggy| {
        Runner { subjects: subjects(buggy), overrides: Overrides::default(), threads: 1 }.run(Path::new(&path), 0, "")
    };
    assert!(alone(false).is_as_expected() && !alone(true).is_as_expected());
    assert!(Scenario::load(Path::new(&path)).unwrap().get("queue").is_some());
}

#[test]
fn shards_together_make_the_runs_of_one_machine() {
    let (folder, seen) = (scratch(), Shared::new(std::collections::BTreeSet::new()));
    let runs = |shard: &str| {
        let seen = seen.clone();
        let subjects = Subjects::new().add("s", move |_| {
            let seen = seen.clone();
            async move {
                delay("a", Duration::ZERO..=Duration::from_secs(9)).await;
                let pick = choose("b", 0..1000);
                shutdown_requested().await;
                seen.lock().insert((World::current().now(), pick));
            }
        });
        let mut overrides = Overrides::default();
        overrides.shard = Some(shard.parse().unwrap());
        run_in(&folder, subjects, overrides, "search.runs = 200").cases.remove(0).outcome.unwrap_passed().runs
    };
    assert_eq!(runs("1/1"), 200);
    let whole = std::mem::take(&mut *seen.lock());
    assert_eq!(["1/3", "2/3", "3/3"].map(runs), [67, 67, 66]);
    assert!(whole.len() > 20 && *seen.lock() == whole);
}

#[test]
fn through_serde_a_script_is_its_steps() {
    let (script, json) = (
        Script::new().choose(("a", 2), 1).pass(Duration::from_millis(1500)).stop(),
        r#"[{"choose":"a","nth":2,"option":1},{"pass":"1.5s"},"stop"]"#,
    );
    assert_eq!(serde_json::to_string(&script).unwrap(), json);
    assert_eq!(serde_json::from_str::<Script>(json).unwrap(), script);
    assert!(serde_json::from_str::<Script>(r#"["stpo"]"#).unwrap_err().to_string().contains("`stop`?"));
}

#[test]
fn a_saved_failure_passes_after_the_fix_on_its_platform_and_without_reaching_everything() {
    let (folder, rest) = (scratch(), "platform = 'docker'\nexpect.reached = 'large'\nqueue.jobs.preload = 'a'");
    let run = |buggy| {
        let subject = move |fakes: Fakes| {
            assert!(fakes.platform().is_some());
            if choose("load", [false, true]) {
                mark("large");
            }
            taker(fakes, buggy)
        };
        run_in(&folder, Subjects::new().add("s", subject), Overrides::default(), rest)
    };
    let saved = run(true).cases[0].outcome.failure().unwrap().saved.clone();
    let Some(Saved::Written { path }) = saved else { panic!("{saved:?}") };
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(text.contains("platform = \"docker\"") && !text.contains("reached"), "{text}");
    assert_passes(run(false));

    // As release 0.1.0 saved it.
    std::fs::write(path, text.replace("platform = \"docker\"", "[expect]\nreached = \"large\"")).unwrap();
    assert_passes(run(false));
}
