//! The stand-in child.

use super::*;

/// Starts the child, and runs `stop` at SIGTERM. Job control keeps bash from making the child ignore SIGINT.
fn supervisor(stop: &str) -> String {
    format!("set -m; trap : TERM; recorder > /dev/null 2>&1 & child=$!; wait $child; trap '' TERM; {stop}; true")
}

const ESCALATES: &str = "kill -INT $child; read -t 0.2 <> <(:); kill -KILL $child; wait";

#[test]
fn a_stop_that_escalates_passes_with_every_usual_behaviour() {
    assert_has(&passes(&["--child", "recorder"], &supervisor(ESCALATES)), "passed 14 runs");
}

#[test]
fn a_stop_that_never_escalates_meets_a_child_that_ignores_it() {
    let flags = ["--child", "recorder", "--grace", "1s", "--behaviour", "ignores-sigint"];
    assert_has(&fails("stop overran", &flags, &supervisor("kill -INT $child; wait")), "recorder ignores SIGINT");
}

#[test]
fn a_stop_that_waits_for_a_trailer_meets_a_child_that_ends_without_one() {
    let program = "set -m; trap : TERM; recorder > $RUN_DIR/out & child=$!; wait $child; trap '' TERM; \
                   kill -INT $child; until grep -q trailer $RUN_DIR/out; do sleep 0.2; done";
    let flags = ["--child", "recorder", "--grace", "1s", "--behaviour", "may-end-at-any-moment"];
    assert_has(&fails("stop overran", &flags, program), "recorder exits with status 0");
}

#[test]
fn a_child_that_may_not_be_executed_is_told_from_a_missing_one() {
    let program = format!("env recorder --help; [ $? = 126 ] && trap '' TERM && sleep 60; {}", supervisor(ESCALATES));
    let flags = |behaviour| ["--child", "recorder", "--grace", "1s", "--behaviour", behaviour];
    passes(&flags("not-found"), &program);
    assert_has(&fails("stop overran", &flags("permission-denied"), &program), "may not be executed");
}

#[test]
fn a_child_that_nobody_stops_is_named() {
    fails("child left running: `recorder` outlived", &["--child", "recorder"], &supervisor("disown"));
}

#[test]
fn only_a_signal_to_the_group_reaches_a_grandchild() {
    let flags = ["--child", "recorder", "--behaviour", "leaves-grandchild"];
    fails("child left running", &flags, &supervisor(ESCALATES));
    passes(&flags, &supervisor(&ESCALATES.replace("$child", "-$child")));
}

#[test]
fn a_question_about_the_version_is_answered_without_any_variable_but_path() {
    let program = format!("env -i PATH=$PATH recorder -version && {{ {}; }}", supervisor(ESCALATES));
    passes(&["--child", "recorder", "--runs", "1"], &program);
}
