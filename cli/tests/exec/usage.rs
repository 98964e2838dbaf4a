//! What makes `exec` unable to run.

use super::*;

#[test]
fn a_missing_command_is_named() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_winddown"));
    let error = printed(command.args(["exec", "--http", "--", "./no-such-program"]), 2);
    assert_has(&error, "cannot start `./no-such-program`: No such file");
}

#[test]
fn a_bad_flag_is_refused_with_its_cause() {
    for (flags, cause) in [
        (&["--grace", "10"][..], "unit"),
        (&["--grace", "0s"], "more than 0s"),
        (&["--tcp", "6379"], "REDIS_PORT=6379"),
        (&["--tcp", "PORT=1", "--http"], "PORT is given two ports"),
        (&["--sqs", "no spaces"], "--sqs: "),
        (&["--sqs", "jobs", "--body", ""], "--body: "),
        (&["--sqs", "jobs", "--queue", "recieve_wait=1s"], "Did you mean `receive_wait`?"),
        (&["--sqs", "jobs", "--queue", "receive_wait=21s"], "--queue: ReceiveMessageWaitTimeSeconds is 21s"),
        (&["--sqs", "jobs", "--queue", "job.receive_wait=1s"], "Did you mean `jobs`?"),
        (&["--second-signal", "--single-signal"], "cannot be used with"),
        (&["--messages", "3"], "--sqs"),
        (&["--child", "/usr/bin/ffmpeg"], "looked up on PATH"),
        (&["--child", "x", "--behaviour", "ignores-sigin"], "did you mean \"ignores-sigint\""),
        (&["--child", "x", "--behaviour", "survives-sigkill"], "a real process cannot"),
        (&["--http", "--request", "GET slow"], "`slow` is no path"),
        (&["--setup", "echo no seed; false"], "the set-up command exits with status 1\n  no seed"),
        (&["--verify", "no-such-check"], "the verify command could not run"),
    ] {
        assert_has(&printed(&mut exec(flags, "true"), 2), cause);
    }
}
