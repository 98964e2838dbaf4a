//! Nothing is left behind.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::*;

/// Notes its own id and that of a daemon, which has a session of its own and no parent.
const DAEMON: &str = "(setsid sleep 600 & echo $$ $! >> $IDS)";

fn survivors(ids: &Path) -> usize {
    let ids = fs::read_to_string(ids).unwrap();
    assert!(!ids.is_empty());
    ids.split_whitespace().filter(|id| Path::new("/proc").join(id).exists()).count()
}

fn files(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

fn eventually(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_daemon_that_outlives_the_program_is_reported_and_killed() {
    let (temporary, ids) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let mut command = exec(&[], &format!("{DAEMON}; {}", stops_with("exit")));
    let report = printed(command.env("TMPDIR", temporary.path()).env("IDS", ids.path()), 1);
    assert_has(&report, "child left running: `sleep 600` outlived the program");
    assert_eq!((survivors(ids.path()), files(temporary.path())), (0, 0));
}

#[test]
fn an_interrupted_winddown_leaves_no_process_and_no_file() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
        let (temporary, ids) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
        let mut command = exec(&["--child", "x", "--grace", "10m"], &format!("trap '' TERM; x & {DAEMON}; sleep 600"));
        let command = command.env("TMPDIR", temporary.path()).env("IDS", ids.path());
        let winddown = command.stdout(Stdio::piped()).spawn().unwrap();
        eventually(|| fs::metadata(ids.path()).unwrap().len() > 0);
        assert_eq!((survivors(ids.path()), files(temporary.path())), (2, 1));

        kill(Pid::from_raw(winddown.id().cast_signed()), signal).unwrap();
        let ended = winddown.wait_with_output().unwrap();
        let is_clean = || survivors(ids.path()) + files(temporary.path()) == 0;
        if signal == Signal::SIGKILL {
            eventually(is_clean);
        } else {
            assert!(is_clean());
            assert_eq!((ended.status.code(), ended.stdout.len()), (Some(128 + signal as i32), 0));
        }
    }
}
