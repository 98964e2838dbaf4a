//! `winddown exec` with its defaults, beside the time that the program takes to start.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use bench_protocol::interfaces::Timing;

use crate::measure::timed;
use crate::programs::READY;

fn start_up(program: &[&str]) -> Duration {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let (time, mut child) = timed(|| {
        let mut child = command.args(program).env_clear().stdout(Stdio::piped()).spawn().unwrap();
        assert!(BufReader::new(child.stdout.take().unwrap()).lines().any(|line| line.unwrap() == READY));
        child
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    time
}

fn exec(flags: &[&str], program: &[&str]) -> Timing {
    let baseline = (0..3).map(|_| start_up(program)).min();
    let this = std::env::current_exe().unwrap();
    let mut command = Command::new(this.with_file_name("winddown"));
    command.args(["exec", "--json"]).args(flags).arg("--").arg(this).args(program);
    let (time, output) = timed(|| command.stderr(Stdio::inherit()).output().unwrap());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let outcome: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    Timing { time, runs: Some(outcome["runs"].as_u64().unwrap_or_else(|| panic!("{outcome}"))), baseline }
}

pub fn lines(count: usize) -> Timing {
    exec(&["--ready", READY], &["logger", &count.to_string()])
}

pub fn messages(count: usize) -> Timing {
    exec(&["--sqs", "jobs", "--messages", &count.to_string()], &["consumer", "0"])
}
