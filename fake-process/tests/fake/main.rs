//! The fake under the search: its behaviours, checks, reports and scripts.

#![cfg(unix)]

mod actions;
mod behaviours;
mod checks;
mod exit;
mod orders;
#[cfg(target_os = "linux")]
mod own_signals;
mod platforms;
mod programs;
mod story;

use std::collections::BTreeSet;
use std::future::Future;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use winddown_harness::fake::Shared;
use winddown_harness::{Failure, Rule, Search, Summary, shutdown_requested};
use winddown_process::{Behaviour, Child, Command, Program};

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

#[track_caller]
fn breaks<F: Future<Output = ()>>(rule: Rule, body: impl Fn() -> F + Send + Sync + 'static) -> Failure {
    Search::new().run(body).unwrap_broken(rule)
}

#[track_caller]
fn passes<F: Future<Output = ()>>(body: impl Fn() -> F + Send + Sync + 'static) -> Summary {
    Search::new().run(body).unwrap_passed()
}

/// Everything that `body` gives in any run of a search.
#[track_caller]
fn results<F: Future<Output = String>>(search: Search, body: impl Fn() -> F + Send + Sync + 'static) -> Vec<String> {
    let (seen, body) = (Shared::<BTreeSet<String>>::default(), Arc::new(body));
    let noted = seen.clone();
    let outcome = search.run(move || {
        let (noted, body) = (noted.clone(), body.clone());
        async move {
            let result = body().await;
            noted.lock().insert(result);
        }
    });
    outcome.unwrap_passed();
    std::mem::take(&mut *seen.lock()).into_iter().collect()
}

fn tool() -> Command {
    let mut command = Command::new("tool");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

/// Spawns `command`, and waits for its ready line and then for the stop request.
async fn at_the_stop(command: &mut Command) -> Child {
    let mut child = command.spawn().unwrap();
    let _ = child.stdout.as_mut().unwrap().read(&mut [0; 6]).await;
    shutdown_requested().await;
    child
}

fn healthy() -> Program {
    Program::new("tool", Behaviour::runs_until_signalled())
}
