//! The frozen files that the binary runs: those on the catalogue, and those with a command.
#![cfg(target_os = "linux")]

mod server;

use std::net::TcpListener;
use std::process::Command;
use std::{env, fs, io, thread};

const FOLDER: &str = "../tests/scenario-files/v1-cli";

/// What the binary printed, given that it ended with `status`.
#[track_caller]
fn winddown(args: &[&str], status: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_winddown"));
    let output =
        command.current_dir(FOLDER).args(args).env("FROZEN_TESTS", env::current_exe().unwrap()).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[test]
fn files_on_the_catalogue_fare_as_they_say() {
    winddown(&["run", "catalogue"], 0);
}

#[test]
fn files_with_a_command_fare_as_they_say() {
    let files: Vec<_> =
        fs::read_dir(format!("{FOLDER}/exec")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    // Each mostly waits, and one process would run them one at a time.
    thread::scope(|scope| {
        for share in files.chunks(files.len().div_ceil(6)) {
            let paths = share.iter().map(|file| format!("exec/{}", file.display()));
            scope.spawn(|| paths.for_each(|path| drop(winddown(&["run", &path], 0))));
        }
    });
}

#[test]
fn a_file_with_a_server_of_the_users_fares_as_it_says() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(io::copy(&mut &stream, &mut &stream))));
    // A fixed port might be somebody else's.
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, fs::read_to_string(format!("{FOLDER}/tcp.toml")).unwrap().replace("29517", &port)).unwrap();
    winddown(&["run", file.path().to_str().unwrap()], 0);
}

#[test]
fn failures_that_run_saved_come_back_and_run_alone() {
    for (name, rule) in [("late-reply", "stranded message"), ("job", "wrong order")] {
        comes_back(rule, &["run", "--failures", "saved", &format!("searches/{name}.toml")]);
        assert!(winddown(&["run", &format!("saved/{name}")], 1).contains(&format!("breaks `{rule}`")));
    }
}

#[test]
fn failures_that_exec_saved_come_back_and_run_alone() {
    for (folder, rule, flags, program) in [
        (
            "second-signal",
            "clean-up cut short",
            &["--grace=20s"][..],
            ["idle.sh", "trap - TERM; read -rt 1 <> <(:); echo flushed"],
        ),
        ("queue", "stranded message", &["--sqs=jobs", "--messages=1", "--single-signal"], ["worker.sh", "true"]),
        ("http", "request cut off", &["--http", "--request=POST /report {}"], ["server.sh", "exits"]),
    ] {
        let (folder, script) = (format!("saved/{folder}"), format!("programs/{}", program[0]));
        comes_back(rule, &[&["exec", "--failures", &folder], flags, &["--", "bash", &script, program[1]]].concat());
        assert!(winddown(&["run", &folder], 1).contains(&format!("breaks `{rule}`")));
    }
}

#[track_caller]
fn comes_back(rule: &str, args: &[&str]) {
    let report = winddown(args, 1);
    assert!(report.contains(rule) && report.contains("a saved failure is back"), "{report}");
}
