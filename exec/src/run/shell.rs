//! The user's own commands, before and after a run.

use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use tokio::io::AsyncReadExt;

use super::*;
use crate::state::Exec;

const LONGEST: Duration = Duration::from_secs(120);
/// How much of the end of a command's output is shown.
const TAIL: usize = 2000;
const SCRATCH: &str = "scratch";

struct Finished {
    ending: Ending,
    output: String,
    processes: Supervised,
}

/// A command with the variables that the program, the set-up and the check all get.
pub fn in_run(exec: &Exec, folder: &Path, words: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Supervised::command(words);
    let ports = exec.subject.tcp.iter().map(|server| (&server.variable, server.port.to_string()));
    command.env("RUN_DIR", folder.join(SCRATCH)).envs(ports);
    command
}

/// Gives the processes that the set-up left running, to be dropped after the run.
pub async fn set_up(exec: &Exec, folder: &Path) -> io::Result<Option<Supervised>> {
    fs::create_dir(folder.join(SCRATCH))?;
    let Some(command) = &exec.subject.setup else { return Ok(None) };
    match execute(exec, folder, command, None).await? {
        Finished { ending: Ending::Code(0), processes, .. } => Ok(Some(processes)),
        Finished { ending, output, .. } => Err(io::Error::other(format!("the set-up command {ending}\n{output}"))),
    }
}

pub async fn verify(run: &Run, folder: &Path, log: &Path) -> io::Result<Option<Violation>> {
    let Some(command) = &run.exec.subject.verify else { return Ok(None) };
    let Finished { ending, output, .. } = execute(&run.exec, folder, command, Some(log)).await?;
    run.sync_clock();
    run.world().actor("verify").event("").say(|| ending.to_string());
    let violation = Violation::new(rules::NOT_VERIFIED, format!("`{command}` {ending}"));
    match ending {
        Ending::Code(0) => Ok(None),
        // The shell's statuses for a command that it cannot find or start.
        Ending::Code(126 | 127) => Err(io::Error::other(format!("the verify command could not run\n{output}"))),
        _ if output.is_empty() => Ok(Some(violation)),
        _ => Ok(Some(violation.detail(output))),
    }
}

async fn execute(exec: &Exec, folder: &Path, command: &str, log: Option<&Path>) -> io::Result<Finished> {
    let mut shell = in_run(exec, folder, &["/bin/sh", "-c", command]);
    shell.envs(log.map(|log| ("PROGRAM_OUTPUT", log)));
    let (mut processes, mut pipe) = Supervised::start(&exec.session, shell).await?;
    let mut tail = Vec::new();
    let ended = async {
        loop {
            tail.drain(..tail.len().saturating_sub(TAIL));
            tokio::select! {
                biased;
                Ok(1..) = pipe.read_buf(&mut tail) => {}
                notice = processes.notice() => if let Notice::Ended(ending) = notice? { return io::Result::Ok(ending) },
            }
        }
    };
    let too_long = |_| io::Error::other(format!("`{command}` was still running after {}", Brief(LONGEST)));
    let ending = tokio::time::timeout(LONGEST, ended).await.map_err(too_long)??;
    // A server that the command started must be able to go on writing.
    tokio::task::spawn_local(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
    Ok(Finished { ending, output: String::from_utf8_lossy(&tail).trim_end().to_owned(), processes })
}
