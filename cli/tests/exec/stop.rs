//! Verdicts that need no fake.

use super::*;

const ONCE: [&str; 2] = ["--runs", "1"];

#[test]
fn a_clean_stop_passes_and_says_that_it_ran_in_real_time() {
    let outcome: serde_json::Value = serde_json::from_str(&passes(&["--json"], &stops_with("exit 0"))).unwrap();
    assert_eq!((&outcome["verdict"], &outcome["level"]["real_time"]), (&"passed".into(), &true.into()));
    assert_eq!(outcome["stopped_runs"], 1);
}

#[test]
fn a_program_that_ignores_sigterm_is_killed_at_the_grace_and_the_failure_is_confirmed() {
    let report = fails("stop overran its bound", &["--grace", "100ms"], "trap '' TERM; sleep 600");
    assert_has(&report, "is sent SIGKILL");
    assert_has(&report, "An ignored signal is lost");
    assert_has(&report, "it recurred in 1 of 1 reruns in real time");
}

#[test]
fn an_error_status_fails_unless_it_is_named() {
    fails("unclean exit: the program exits with status 3", &ONCE, &stops_with("exit 3"));
    passes(&["--runs", "1", "--exit-code", "3"], &stops_with("exit 3"));
}

#[test]
fn a_second_signal_must_not_cut_the_cleanup_short() {
    let cleanup = "read -t 1 <> <(:); echo flushed";
    let buggy = stops_with(&format!("trap - TERM; {cleanup}"));
    passes(&[], &buggy);
    passes(&["--single-signal"], &buggy);
    let report = fails("clean-up cut short: after a second SIGTERM, ", &["--second-signal"], &buggy);
    assert_has(&report, "without printing \"flushed\"");
    assert_has(&printed(exec(&[], &buggy).env("WINDDOWN_REPLAY", token(&report)), 1), "is sent a second SIGTERM");
    passes(&["--second-signal"], &stops_with(&format!("trap '' TERM; {cleanup}")));
}

#[test]
fn a_program_that_is_gone_before_any_signal_is_untested() {
    assert_has(&tests_nothing("the program exits with status 0 before the stop", &[], "echo bye"), "| bye");
    assert_has(&tests_nothing("the program exits with status 1 before the stop", &[], "echo oops; false"), "| oops");
}

#[test]
fn a_job_that_ends_by_itself_is_stopped_on_its_way_and_gets_a_note() {
    let job = |status| format!("trap 'kill $!; wait; exit {status}' TERM; sleep 0.6 & wait");
    assert_has(&passes(&[], &job(0)), "ended by itself");
    fails("unclean exit", &[], &job(3));
}

#[test]
fn a_command_with_no_handler_is_untested_unless_something_checks_it() {
    let quick = ["--start-within", "100ms"];
    tests_nothing("the program dies of SIGTERM at once", &quick, "exec sleep 600");
    assert_has(&passes(&[&quick[..], &["--verify", "true"]].concat(), "exec sleep 600"), "no handler");
    passes(&quick, &stops_with("echo flushed; trap - TERM; kill $$"));
}

#[test]
fn a_handler_that_comes_after_a_silent_start_is_waited_for() {
    let program = format!("sleep 1.5; {}", stops_with("exit 3"));
    fails("unclean exit", &["--start-within", "1m"], &program);
}

#[test]
fn a_death_by_a_real_time_signal_is_reported() {
    fails("unclean exit: the program dies of signal 40", &ONCE, &stops_with("kill -40 $$"));
}

#[test]
fn the_page_shows_the_grace_as_the_deadline() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    fails("unclean exit", &["--grace", "7s", "--html", page.to_str().unwrap()], &stops_with("exit 3"));
    let page = std::fs::read_to_string(page).unwrap();
    assert!(page.contains("7s deadline") && !page.contains("720h"), "{page}");
}

#[test]
fn a_check_that_fails_only_once_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let verify = format!("! mkdir {}/failed", folder.path().display());
    fails("verify failed", &["--verify", &verify], &stops_with("exit"));
}

/// Its stop needs a lock, and the first to get that keeps it until another copy has been refused. Its first run ends
/// by itself, which gives the search two orderings to run side by side.
fn locks_as_it_stops(folder: &tempfile::TempDir, then: &str) -> String {
    let stop = "mkdir lock || { touch refused; exit 3; }; until [ -e refused ]; do sleep 0.05; done; rmdir lock";
    let first_run = "if [ ! -e began ]; then touch began; echo started; exit; fi";
    format!("cd {}; {first_run}; {}", folder.path().display(), stops_with(&format!("{stop}; {then}")))
}

#[test]
fn a_stop_that_fails_only_beside_another_copy_passes_with_a_note() {
    let folder = tempfile::tempdir().unwrap();
    assert_has(&passes(&[], &locks_as_it_stops(&folder, "exit")), "failed beside other runs and never alone");
}

#[test]
fn a_stop_that_also_fails_one_run_at_a_time_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    // The lock's first holder and the three reruns of the clash end well.
    let program = locks_as_it_stops(&folder, "echo >> stops; [ $(wc -l < stops) -le 4 ] || exit 4");
    fails("unclean exit", &[], &program);
}

#[test]
fn a_stop_that_fails_only_once_is_reported_if_no_other_run_was_under_way() {
    let folder = tempfile::tempdir().unwrap();
    let program = stops_with(&format!("! mkdir {}/failed", folder.path().display()));
    assert_has(&fails("unclean exit", &[], &program), "0 of 3");
}

#[test]
fn a_program_that_never_touches_its_fake_is_untested() {
    for (flags, what) in [
        (["--sqs", "jobs"], "received from jobs"),
        (["--child", "recorder"], "started recorder"),
        (["--tcp", "DB=1"], "connected to the port in DB"),
        (["--http", "--runs=1"], "listened on PORT"),
        (["--ready", "up"], "printed \"up\""),
    ] {
        let flags = [&flags[..], &["--start-within", "100ms"]].concat();
        tests_nothing(&format!("the program never {what}"), &flags, "sleep 600");
    }
}

#[test]
fn expected_lines_come_once_each_and_in_order() {
    let flags = ["--runs", "1", "--expect-line", "drained", "--expect-line", "closed"];
    passes(&flags, &stops_with(r"echo 1 drained; printf '\e[1mclo\e[0msed'"));
    fails("wrong order", &flags, &stops_with("echo drained; echo closed; echo closed"));
}

#[test]
fn a_flood_of_output_is_bounded_and_its_end_is_kept() {
    let flood = stops_with("seq 50000; head -c 300000 /dev/zero | tr '\\0' '\\377'; echo; echo the cause; exit 1");
    let report = printed(&mut exec(&["--json"], &flood), 1);
    assert!(report.len() < 60_000, "{} bytes", report.len());
    assert_has(&report, "more lines");
    assert_has(&report, "| the cause");
}

#[test]
fn verify_sees_the_runs_folder_and_output() {
    let verify = "grep -q started $PROGRAM_OUTPUT && cat $RUN_DIR/seed && test -e $RUN_DIR/saved";
    let flags = ["--runs", "1", "--setup", "echo 3 jobs > $RUN_DIR/seed", "--verify", verify];
    passes(&flags, &stops_with("touch $RUN_DIR/saved"));
    assert_has(&fails("verify failed", &flags, &stops_with("exit")), "\n  3 jobs");
}
