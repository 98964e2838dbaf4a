//! Commands in scenario files, and saved failures.

use std::fs;
use std::path::Path;

use super::*;

/// A signal makes it drop the job that it is on.
const JOB: &str = r#"
trap : TERM
echo 'job 1 begun'; sleep 1.5 &
if wait $!; then echo 'job 1 saved'; sleep 600 & wait; fi
kill $!; wait; echo closed
"#;

fn run(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_winddown"));
    command.current_dir(folder).args(["run", "."]);
    command
}

fn folder_with(file: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("stop.toml"), file).unwrap();
    folder
}

#[test]
fn steps_and_expectations_match_lines_of_output() {
    let file = |line: &str| {
        folder_with(&format!(
            "version = 1\nsteps = [{{ wait_for = 'output:{line}' }}, 'stop']\n\
             [exec]\ncommand = ['bash', '-c', '''{JOB}''']\ngrace = '5s'\n\
             [expect]\nsequence = ['output:saved', 'output:closed']\n"
        ))
    };
    printed(&mut run(file("saved").path()), 0);
    assert_has(&printed(&mut run(file("begun").path()), 1), "wrong order");
}

#[test]
fn a_saved_failure_runs_first_and_on_its_own_and_passes_after_the_fix() {
    let folder = tempfile::tempdir().unwrap();
    let write_stop =
        |trap: &str| fs::write(folder.path().join("stop"), format!("{trap}; read -t 1 <> <(:); echo \"é\""));
    let search = || {
        let mut command = exec(
            &["--failures", "saved", "--exit-code", "7", "--grace", "5s", "--second-signal"],
            &stops_with(". ./stop"),
        );
        command.current_dir(folder.path());
        command
    };
    write_stop("trap - TERM").unwrap();
    assert_has(&printed(&mut search(), 1), "saved/");
    assert_has(&printed(&mut search(), 1), "a saved failure is back");
    assert_has(&printed(&mut run(folder.path()), 1), "clean-up cut short");
    write_stop("trap '' TERM").unwrap();
    printed(&mut run(folder.path()), 0);
}

#[test]
fn a_bad_table_is_refused_at_its_line() {
    for (table, line, cause) in [
        ("command = ['true']\nverfy = 'true'", 4, "Did you mean `verify`?"),
        ("command = ['true']\ngrace = 'soon'", 4, "soon"),
        ("command = ['true']\nhttp = 'yes'", 4, "true or false"),
        ("command = 'node worker.js'", 3, "a list of words"),
        ("command = ['true']\nmessages = 3", 2, "--sqs"),
        ("http = true", 2, "`command` is missing"),
        ("command = ['./no-such-program']", 2, "cannot start"),
        ("command = ['true']\nsetup = 'echo no seed; false'", 2, "no seed"),
    ] {
        let error = printed(&mut run(folder_with(&format!("version = 1\n[exec]\n{table}")).path()), 2);
        assert_has(&error, &format!("stop.toml:{line}"));
        assert_has(&error, cause);
    }
}

#[test]
fn any_flag_can_be_kept_in_a_saved_failure() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--failures", folder.path().to_str().unwrap(), "--exit-code", "007"];
    assert_has(&printed(&mut exec(&flags, &stops_with("exit 3 # \x7f")), 1), "saved: ");
}

#[test]
fn a_file_gets_a_second_signal_only_if_it_names_one() {
    let program = stops_with("trap - TERM; read -t 0.3 <> <(:); echo flushed");
    for (rest, status, gist) in [
        ("", 0, "passed 1 run"),
        ("single_signal = true", 0, "passed 1 run"),
        ("single_signal = false", 1, "clean-up cut short"),
        ("second_signal = true", 1, "clean-up cut short"),
        ("[expect]\nbreaks = 'clean-up cut short'", 0, "as expected"),
        ("[expect]\nreached = 'program.second_signal'", 1, "clean-up cut short"),
    ] {
        let folder = folder_with(&format!("version = 1\n[exec]\ncommand = ['bash', '-c', '{program}']\n{rest}"));
        assert_has(&printed(&mut run(folder.path()), status), gist);
    }
}
