//! What the cases share.

#![allow(unsafe_code)]

pub use std::io::ErrorKind;
pub use std::os::unix::process::ExitStatusExt;
pub use std::process::Stdio;
pub use std::time::Duration;

pub use tokio::io::{AsyncReadExt, AsyncWriteExt};
pub use tokio::time::{sleep, timeout};
use winddown_harness::fake::World;
pub use winddown_process::Action::{self, Exit, Ignore, Ready, Trailer};
pub use winddown_process::{Behaviour, Child, Command, Program, Signal, Trigger};

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Long enough to show that something does not happen.
pub const A_WHILE: Duration = Duration::from_millis(200);

/// Keeps a shell alive and answering its traps. It ends by itself, should a case fail.
pub const IDLE: &str = "i=0; while [ $i -lt 1200 ]; do sleep 0.05; i=$((i+1)); done";

pub fn is_fake() -> bool {
    World::try_current().is_some()
}

/// A command for `path`, which in a run acts out `behaviour`.
pub fn described(path: &str, behaviour: Behaviour) -> Command {
    if is_fake() {
        Program::new(path, behaviour);
    }
    Command::new(path)
}

/// A child with its stdout piped, in both descriptions.
pub fn shell(actions: impl IntoIterator<Item = Action>, script: &str) -> Command {
    shell_at("sh", actions, script)
}

/// The same under another path, for a case with two children.
pub fn shell_at(path: &str, actions: impl IntoIterator<Item = Action>, script: &str) -> Command {
    let mut command = described(path, Behaviour::new("case", actions));
    command.args(["-c", script]).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

/// A child with no handlers, which is ready at once and never ends.
pub fn sleeper() -> Command {
    shell([Ready], "echo ready; exec sleep 60")
}

pub async fn expect_line(child: &mut Child, line: &str) {
    let mut bytes = vec![0; line.len() + 1];
    child.stdout.as_mut().unwrap().read_exact(&mut bytes).await.unwrap();
    assert_eq!(String::from_utf8_lossy(&bytes), format!("{line}\n"));
}

pub async fn ready(command: &mut Command) -> Child {
    let mut child = command.spawn().unwrap();
    expect_line(&mut child, "ready").await;
    child
}

pub async fn rest_of_output(child: &mut Child) -> String {
    let mut text = String::new();
    child.stdout.as_mut().unwrap().read_to_string(&mut text).await.unwrap();
    text
}

pub fn pid(child: &Child) -> i32 {
    child.id().unwrap() as i32
}

/// Waits until a real child is in this state of `/proc`. A fake gets there in a while.
pub async fn reaches_state(child: &Child, state: char) {
    if is_fake() {
        return sleep(A_WHILE).await;
    }
    let (stat, wanted) = (format!("/proc/{}/stat", pid(child)), format!(") {state} "));
    while !std::fs::read_to_string(&stat).unwrap().contains(&wanted) {
        sleep(Duration::from_millis(2)).await;
    }
}

/// A child that has exited with code 7, and is not reaped.
pub async fn zombie() -> Child {
    let child = shell([Exit(7)], "exit 7").spawn().unwrap();
    reaches_state(&child, 'Z').await;
    child
}

fn errno(result: i32) -> Result<i32, i32> {
    if result >= 0 { Ok(result) } else { Err(std::io::Error::last_os_error().raw_os_error().unwrap()) }
}

pub fn libc_kill(pid: i32, signal: i32) -> Result<(), i32> {
    // SAFETY: the call takes no pointers.
    errno(unsafe { libc::kill(pid, signal) }).map(drop)
}

pub fn libc_killpg(group: i32, signal: i32) -> Result<(), i32> {
    // SAFETY: the call takes no pointers.
    errno(unsafe { libc::killpg(group, signal) }).map(drop)
}

pub fn libc_getpgid(pid: i32) -> Result<i32, i32> {
    // SAFETY: the call takes no pointers.
    errno(unsafe { libc::getpgid(pid) })
}

/// Gives the raw status, unless the child still runs.
pub fn libc_waitpid(pid: i32, options: i32) -> Result<Option<i32>, i32> {
    let mut status = 0;
    // SAFETY: the pointer is to a live number.
    errno(unsafe { libc::waitpid(pid, &mut status, options) }).map(|reaped| (reaped != 0).then_some(status))
}
