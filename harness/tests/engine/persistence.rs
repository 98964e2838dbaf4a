//! How the settings of a search bear on its saved failures.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use winddown_harness::internal::*;
use winddown_harness::*;

use super::*;

fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("keeping").join(name);
    drop(fs::remove_dir_all(&folder));
    fs::create_dir_all(&folder).unwrap();
    folder
}

async fn flushes_twice_if_dirty() {
    let flushes = choose("cache", [1, 2]);
    shutdown_requested().await;
    (0..flushes).for_each(|_| mark("flush"));
}

#[test]
fn a_saved_failure_is_held_to_the_searchs_expectations_and_not_to_its_script() {
    let folder = scratch("expectations");
    let search = || Search::new().save_in(&folder).expecting(Expectation::Once("flush".into()));
    search().run(flushes_twice_if_dirty).unwrap_broken(Rule::NOT_ONCE);
    let clean = Script::new().choose("cache", 0);
    search().runs(1).script(clean).run(flushes_twice_if_dirty).unwrap_broken(Rule::NOT_ONCE);
}

#[test]
fn a_saved_failure_that_sets_a_fake_up_or_expects_to_fail_is_refused() {
    for rest in ["subject = 's'\n[queue.jobs]", "subject = 's'\n[expect]\nbreaks = 'hang'"] {
        let folder = scratch("refused");
        fs::write(folder.join("a.toml"), format!("version = 1\n{rest}\n")).unwrap();
        let failure = Search::new().save_in(folder).run(shutdown_requested).unwrap_broken(Rule::MISUSE);
        assert!(failure.detail.as_ref().unwrap().contains("saved failure"), "{failure}");
    }
}

#[test]
fn a_check_with_a_set_up_panics_and_saves_unless_it_is_told_not_to() {
    let saves = |search: Search, failures: Option<Failures>| {
        let (folder, mut overrides) = (scratch("check"), Overrides::default());
        overrides.failures = failures.or(Some(Failures::In(folder.clone())));
        let fixture = search.overrides(overrides).set_up(|| async {});
        let check = || fixture.check(|()| async { stops_within(ms(1), std::future::pending()).await });
        let report = *catch_unwind(AssertUnwindSafe(check)).unwrap_err().downcast::<String>().unwrap();
        (fs::read_dir(folder).unwrap().count(), report.contains(".toml"))
    };
    assert_eq!(saves(Search::new(), None), (1, true));
    assert_eq!(saves(Search::new().unsaved(), None), (0, false));
    assert_eq!(saves(Search::new(), Some(std::ffi::OsString::from("off").into())), (0, false));
}

#[test]
fn the_searches_of_one_test_do_not_replay_each_others_failures() {
    let mut overrides = Overrides::default();
    overrides.failures = Some(Failures::In(scratch("searches")));
    let search = || Search::new().runs(20).overrides(overrides.clone());
    let once = search().expecting(Expectation::Once("flush".into()));
    catch_unwind(AssertUnwindSafe(|| once.check(flushes_twice_if_dirty))).unwrap_err();
    search().script(Script::new().choose("cache", 0)).check(|| async {
        assert_eq!(choose("cache", [1, 2]), 1);
        shutdown_requested().await;
    });
}
