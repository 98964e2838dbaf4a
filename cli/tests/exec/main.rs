//! `winddown exec`, on small bash programs. The programs on published packages are in `tests/programs`.
#![cfg(target_os = "linux")]

mod child;
mod cleanup;
mod file;
mod queue;
mod server;
mod stop;
mod usage;

use std::process::{Command, Output};

/// Waits for SIGTERM, then runs `stop`. Its `sleep` is gone by then.
fn stops_with(stop: &str) -> String {
    format!("trap : TERM; sleep 600 & echo started; wait; kill $!; wait; {stop}")
}

fn exec(flags: &[&str], program: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_winddown"));
    command.arg("exec").args(flags).args(["--", "bash", "-c", program]);
    command
}

/// What the command printed, given that it ended with `status`.
#[track_caller]
fn printed(command: &mut Command, status: i32) -> String {
    let Output { status: ended, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert_eq!(ended.code(), Some(status), "{text}");
    text
}

#[track_caller]
fn passes(flags: &[&str], program: &str) -> String {
    printed(&mut exec(flags, program), 0)
}

#[track_caller]
fn fails(opening: &str, flags: &[&str], program: &str) -> String {
    let report = printed(&mut exec(flags, program), 1);
    assert!(report.starts_with(opening), "{report}");
    report
}

#[track_caller]
fn tests_nothing(seen: &str, flags: &[&str], program: &str) -> String {
    let report = printed(&mut exec(flags, program), 2);
    assert!(report.starts_with(&format!("vacuous test: {seen}")), "{report}");
    report
}

fn token(report: &str) -> &str {
    report.split("WINDDOWN_REPLAY=").nth(1).unwrap().split(' ').next().unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
