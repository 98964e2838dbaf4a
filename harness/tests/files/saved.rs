use std::fs;

use winddown_harness::report::Saved;

use super::*;
use winddown_harness::internal::*;

fn search(folder: &Path, uploader: Uploader) -> Outcome {
    Search::new().runs(40).save_in(folder).run(move || uploads(uploader))
}

fn written(outcome: Outcome) -> String {
    match outcome.unwrap_failed().saved {
        Some(Saved::Written { path }) => path,
        other => panic!("{other:?}"),
    }
}

fn count(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_saved_failure_passes_after_the_fix_and_fails_first_when_the_bug_is_back() {
    let folder = scratch();
    let path = written(search(&folder, Uploader::Buggy));
    assert_eq!(search(&folder, Uploader::Fixed).unwrap_passed().saved_failures, 1);
    // One baseline run would not find it.
    let back = Search::new().runs(1).save_in(&folder).run(|| uploads(Uploader::Buggy)).unwrap_failed();
    assert_eq!((back.rule, back.runs, back.saved), (Rule::MISMATCH, 1, Some(Saved::Recurred { path })));
    assert_eq!(count(&folder), 1);
}

#[test]
fn an_ordering_that_can_no_longer_happen_is_no_pass_and_says_what_to_do() {
    let folder = scratch();
    let path = written(search(&folder, Uploader::Buggy));
    fs::write(
        &path,
        "version = 1\nsubject = 's'\nmode = 'replay'\nsteps = [\n{ wait_for = 'uploads.accept' }, 'stop']",
    )
    .unwrap();
    let report = search(&folder, Uploader::Renamed).unwrap_failed().to_string();
    for part in [
        format!("wait for `uploads.accept`, as {path}:5 asks"),
        "can no longer happen".into(),
        format!("delete {path}"),
    ] {
        assert!(report.contains(&part), "{report}");
    }
}

#[test]
fn a_fix_may_do_away_with_a_step_or_choice_that_came_after_the_stop() {
    let folder = scratch();
    let run = |flushes: bool| {
        Search::new().save_in(&folder).run(move || async move {
            shutdown_requested().await;
            if flushes && choose("cache", ["clean", "dirty"]) == "dirty" {
                stops_within(ms(5), delay("flush", ms(1)..=ms(9))).await;
            }
        })
    };
    assert!(fs::read_to_string(written(run(true))).unwrap().contains("hold = \"flush\""));
    assert_eq!(run(false).unwrap_passed().saved_failures, 1);
    assert!(matches!(run(true).unwrap_failed().saved, Some(Saved::Recurred { .. })));
}

#[test]
fn an_ordering_of_no_steps_or_of_the_stop_alone_is_kept_too() {
    let folder = scratch();
    for (name, steps) in [("none", 0), ("stop", 1)] {
        let run = |buggy: bool| {
            Search::new().save_in(folder.join(name)).run(move || async move {
                assert!(!buggy || steps > 0, "fails before any stop");
                let started = tokio::spawn(async {});
                shutdown_requested().await;
                assert!(!buggy || started.is_finished());
            })
        };
        let failure = run(true).unwrap_failed();
        assert_eq!(failure.script.unwrap().directives().contains(&Directive::Stop), steps > 0);
        assert_eq!(run(false).unwrap_passed().saved_failures, 1);
        assert!(matches!(run(true).unwrap_failed().saved, Some(Saved::Recurred { .. })));
    }
}

#[test]
fn a_file_that_a_person_has_edited_is_never_overwritten() {
    let folder = scratch();
    let (path, edited) =
        (written(search(&folder, Uploader::Buggy)), "version = 1\nsubject = 'mine'\nmode = 'replay'\n");
    fs::write(&path, edited).unwrap();
    assert_ne!(written(search(&folder, Uploader::Buggy)), path);
    assert_eq!((fs::read_to_string(&path).unwrap(), count(&folder)), (edited.into(), 2));
}

#[test]
fn tests_that_fail_alike_at_once_leave_one_whole_file() {
    let folder = scratch();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(search(&folder, Uploader::Buggy).unwrap_failed().rule, Rule::MISMATCH));
        }
    });
    assert_eq!(count(&folder), 1);
}

#[test]
fn the_report_carries_the_text_where_the_folder_cannot_be_written() {
    let obstacle = scratch().join("a file");
    fs::write(&obstacle, "").unwrap();
    let failure = search(&obstacle.join("failures"), Uploader::Buggy).unwrap_failed();
    let report = failure.to_string();
    let text = report.split("-----\nversion").nth(1).unwrap().split("\n-----\nreplay").next().unwrap();
    let pasted = Scenario::parse(&obstacle, &format!("version{text}")).unwrap();
    assert_eq!(Some(pasted.script()), failure.script.as_ref());
}

#[test]
fn a_damaged_saved_failure_fails_the_test_at_its_line() {
    let folder = scratch();
    fs::write(folder.join("a.toml"), "version = 1\n<<<<<<< HEAD\n").unwrap();
    let failure = search(&folder, Uploader::Fixed).unwrap_failed();
    assert!(failure.rule == Rule::MISUSE && failure.to_string().contains("a.toml:2: "), "{failure}");
}

#[test]
fn a_search_for_data_saves_nothing() {
    let mut overrides = Overrides::default();
    let folder = scratch();
    overrides.failures = Some(Failures::In(folder.clone()));
    let failure = Search::new().overrides(overrides).run(|| uploads(Uploader::Buggy)).unwrap_failed();
    assert_eq!((failure.saved, count(&folder)), (None, 0));
}

#[test]
fn a_check_saves_under_its_target_and_its_name() {
    let (folder, mut overrides) = (scratch(), Overrides::default());
    (overrides.failures, overrides.html) = (Some(Failures::In(folder.clone())), Some(folder.join("pages")));
    let check = || Search::new().overrides(overrides).check(|| uploads(Uploader::Buggy));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)).unwrap_err();
    assert_eq!(count(&folder.join("files/saved/a_check_saves_under_its_target_and_its_name")), 1);
    let page = fs::read_to_string(folder.join("pages/files-saved-a_check_saves_under_its_target_and_its_name.html"));
    assert!(page.unwrap().contains("The nearest passing run"));
}
