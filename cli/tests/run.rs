//! `winddown run`, as a user starts it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const GOOD: &str = "version = 1\nsubject = 'late-reply/fixed'\nsearch.runs = 20\n";
const FAILING: &str = "version = 1\nsubject = 'late-reply/buggy'\n";

/// A folder with these files, in which commands run.
struct Folder(PathBuf);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("run").join(std::thread::current().name().unwrap());
        drop(std::fs::remove_dir_all(&folder));
        std::fs::create_dir_all(&folder).unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
        Folder(folder)
    }

    fn run(&self, args: &str, variables: &[(&str, &str)]) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_winddown"));
        command.current_dir(&self.0).env_remove("WINDDOWN_FAILURES").envs(variables.iter().copied());
        let output = command.arg("run").args(args.split(' ')).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn json(&self, args: &str, variables: &[(&str, &str)]) -> Vec<Value> {
        serde_json::from_str(&self.run(&format!("--json {args}"), variables).1).unwrap()
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.join(name)).unwrap()
    }
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let folder =
        Folder::with(&[("a.toml", "version = 1\nsubject = 'late-reply/fixd'"), ("b.toml", GOOD), ("c.toml", FAILING)]);
    let (status, out, errors) = folder.run(". missing.toml", &[]);
    assert_eq!(status, 2);
    assert!(
        errors.contains("a.toml:2: unknown subject `late-reply/fixd`. Did you mean `late-reply/fixed`?"),
        "{errors}"
    );
    assert!(errors.contains("missing.toml: ") && out.ends_with("4 files: 1 as expected, 1 failed, 2 bad\n"), "{out}");
    assert_eq!((folder.run("b.toml", &[]).0, folder.run("b.toml c.toml", &[]).0), (0, 1));
}

#[test]
fn a_folder_without_scenarios_is_an_error() {
    let (status, _, errors) = Folder::with(&[("Cargo.toml", ""), ("notes.txt", "")]).run(".", &[]);
    assert!(status == 2 && errors.contains("no scenario file"), "{errors}");
}

#[test]
fn a_flag_comes_before_a_variable_and_that_before_the_file() {
    let folder = Folder::with(&[("a.toml", GOOD)]);
    let runs = |args, variables| folder.json(args, variables)[0]["subjects"][0]["outcome"]["runs"].clone();
    let variable = &[("WINDDOWN_RUNS", "30")][..];
    assert_eq!([runs(".", &[]), runs(".", variable), runs(". --runs 40", variable)], [20, 30, 40]);
}

#[test]
fn a_file_that_shards_cannot_share_runs_in_exactly_one() {
    let must_fail = format!("{FAILING}expect.breaks = 'stranded message'");
    let folder = Folder::with(&[("a.toml", &must_fail), ("b.toml", &must_fail), ("c.toml", GOOD)]);
    let skipped = |shard: &str| {
        let files = folder.json(&format!(". --shard {shard}"), &[]);
        assert!(files.iter().all(|file| file["as_expected"] == true));
        assert_eq!(files[2]["subjects"][0]["outcome"]["runs"], 10);
        files.iter().map(|file| file["skipped"] == true).collect::<Vec<_>>()
    };
    assert_eq!([skipped("1/2"), skipped("2/2")], [[false, true, false], [true, false, false]]);
}

#[test]
fn a_failure_is_saved_as_a_file_that_runs_alone_and_its_token_replays() {
    let folder = Folder::with(&[("a.toml", FAILING)]);
    let found = folder.json("a.toml", &[])[0]["subjects"][0]["outcome"].clone();
    let (saved, token) = (found["saved"]["path"].as_str().unwrap(), found["token"].as_str().unwrap());
    assert_eq!(found["replay"], format!("WINDDOWN_REPLAY={token} winddown run a.toml"));
    for again in
        [folder.json(saved, &[]), folder.json("a.toml", &[("WINDDOWN_REPLAY", token)]), folder.json("a.toml", &[])]
    {
        let outcome = &again[0]["subjects"][0]["outcome"];
        assert_eq!((&outcome["runs"], &outcome["story"]), (&1.into(), &found["story"]));
    }
}

#[test]
fn names_stay_text_in_junit_in_the_page_and_in_the_terminal() {
    let odd = "version = 1\nsubject = \"<i>]]>&\\u001b\\uffff\\u202e\"";
    let folder = Folder::with(&[("a&'.toml", odd), ("b.toml", FAILING), ("c.toml", GOOD)]);
    let (_, out, errors) = folder.run(". --junit out/junit.xml --html out/page.html", &[]);
    let (junit, page) = (folder.read("out/junit.xml"), folder.read("out/page.html"));
    assert!(junit.contains(r#"<testsuites name="winddown" tests="3" failures="1" errors="1" time"#), "{junit}");
    assert!(junit.contains("&lt;i&gt;]]&gt;&amp;") && !junit.contains('\u{ffff}'), "{junit}");
    assert!(page.contains("The nearest passing run") && !page.contains("<i>"));
    let json = folder.run(". --json", &[]).1;
    assert!(![out, errors, junit, page, json].concat().contains(['\u{1b}', '\u{202e}']));
}

#[test]
#[cfg(target_os = "linux")]
fn an_output_that_cannot_be_written_costs_no_other() {
    let folder = Folder::with(&[("a.toml", GOOD)]);
    let (status, out, errors) = folder.run("a.toml --junit /dev/full --html page.html", &[]);
    assert!(status == 2 && errors.contains("cannot write /dev/full") && out.contains("1 as expected"), "{errors}");
    assert!(folder.read("page.html").contains("passed 20 runs"));
}

#[test]
fn an_output_replaces_no_input_and_no_file_of_another_kind() {
    let files = [("a.toml", GOOD), ("b.toml", GOOD), ("empty", ""), ("theirs.xml", "<?xml ?><testsuites/>")];
    let folder = Folder::with(&files);
    (0..2).for_each(|_| assert_eq!(folder.run("b.toml --junit j.xml --html p.html", &[]).0, 0));
    for (args, variables, cause) in [
        ("--junit a.toml b.toml", &[][..], "name of a scenario file"),
        ("--html a.toml b.toml", &[], "name of a scenario file"),
        ("b.toml", &[("WINDDOWN_HTML", "theirs.xml")], "not the page"),
        ("--junit theirs.xml b.toml", &[], "not the JUnit report"),
        ("--junit p.html b.toml", &[], "not the JUnit report"),
        ("--html j.xml b.toml", &[], "not the page"),
        ("--html ./empty empty", &[], "also an input"),
        ("--html new --junit ./new b.toml", &[], "also the page"),
        ("--junit . b.toml", &[], "a folder"),
    ] {
        let (status, out, errors) = folder.run(args, variables);
        assert!(status == 2 && out.is_empty() && errors.contains(cause), "{args}: {out}{errors}");
    }
    files.iter().for_each(|(name, text)| assert_eq!(folder.read(name), *text));
}

#[test]
#[cfg(target_os = "linux")]
fn exec_checks_its_outputs_before_it_starts_the_program_and_writes_junit() {
    let folder = Folder::with(&[("notes", "mine")]);
    let exec = |flag: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_winddown"));
        command.current_dir(&folder.0).args(["exec", flag, "--", "touch", "started"]).output().unwrap()
    };
    for flag in ["--html=notes", "--junit=notes"] {
        assert!(String::from_utf8(exec(flag).stderr).unwrap().contains("cannot write notes"));
    }
    assert!(folder.read("notes") == "mine" && !folder.0.join("started").exists());
    exec("--junit=junit.xml");
    assert!(folder.read("junit.xml").contains("<failure message=\"breaks `vacuous test`\""));
}

#[test]
#[cfg(target_os = "linux")]
fn the_replay_command_works_whatever_the_file_is_called() {
    let names = ["-a.toml", "it's \"b\" $c!.toml", "d\n\u{202e}'\\.toml"];
    let folder = Folder::with(&names.map(|name| (name, FAILING)));
    let bin = Path::new(env!("CARGO_BIN_EXE_winddown")).parent().unwrap();
    for name in names {
        let mut search = Command::new(bin.join("winddown"));
        let report = search.current_dir(&folder.0).args(["run", "--failures=off", "--", name]).output().unwrap().stdout;
        let report = String::from_utf8(report).unwrap();
        let command = report.lines().find_map(|line| line.strip_prefix("replay: ")).unwrap();
        let script = format!("PATH=$0; {command}");
        let again = Command::new("bash").current_dir(&folder.0).args(["-c", &script]).arg(bin).output().unwrap();
        assert!(String::from_utf8(again.stdout).unwrap().contains("found in run 1,"), "{command}");
    }
}

#[test]
fn junit_names_a_class_by_its_folders_and_leaves_out_other_shards() {
    let replay = "version = 1\nsubject = 'late-reply/fixed'\nmode = 'replay'";
    let folder = Folder::with(&[("a.v2.toml", replay), ("b.toml", replay)]);
    folder.run(". --shard 1/2 --junit j.xml", &[]);
    let junit = folder.read("j.xml");
    assert!(junit.contains(r#"classname="a_v2""#) && junit.contains(r#"a.v2.toml">"#), "{junit}");
    assert!(!junit.contains("b.toml") && !junit.contains("skipped"), "{junit}");
}

#[test]
fn only_a_near_miss_of_a_variable_is_an_error() {
    let folder = Folder::with(&[("a.toml", GOOD)]);
    assert_eq!(folder.run(".", &[("WINDDOWN_BIN", "x"), ("WINDDOWN_HOME", "x"), ("WINDOWS_RUNS", "x")]).0, 0);
    for typo in ["WINDDOWN_RUN", "WINDDOWN_RNUS", "WINDOWN_RUNS", "WINDDOWN_runs"] {
        let (status, _, errors) = folder.run(".", &[(typo, "9")]);
        assert!(status == 2 && errors.contains("Did you mean WINDDOWN_RUNS?"), "{errors}");
    }
}

#[test]
fn what_weakens_a_pass_shows_among_several_files() {
    let must_reach = "version = 1\nsubject = 'late-reply/fixed'\nsearch.runs = 2\nexpect.reached = 'jobs.release'";
    let (status, out, _) = Folder::with(&[("a.toml", must_reach), ("b.toml", GOOD)]).run(". --shard 1/2", &[]);
    assert!(status == 0 && out.contains("late-reply/fixed passes, but "), "{out}");
}
