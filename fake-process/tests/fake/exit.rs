//! What counts after the exit: destructors do, and nothing else that a leftover task does.

use tokio::sync::oneshot;
use tokio::time::sleep;
use winddown_harness::CloseCheck;
use winddown_process::{Signal, kill, rules};

use super::*;

/// Signals a child's saved pid when it is dropped.
struct Guard(i32, Signal);

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = kill(self.0, self.1);
    }
}

/// What would end the child.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cleanup {
    Nothing,
    KillOnDrop,
    Guard,
}

/// What the task that holds the child does after the exit, if it gets to.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Leftover {
    Waits,
    IsAborted,
    Ends,
    KillsAtOnce,
    KillsLater,
    AsksOnStdin,
}

fn linger(lingers: bool) {
    if lingers {
        CloseCheck::new("pool").close();
    }
}

async fn leaves(behaviour: Behaviour, cleanup: Cleanup, leftover: Leftover, lingers: bool) {
    Program::new("tool", behaviour);
    shutdown_requested().await;
    let mut child = tool().kill_on_drop(cleanup == Cleanup::KillOnDrop).spawn().unwrap();
    let guard = (cleanup == Cleanup::Guard).then(|| Guard(child.id().unwrap() as i32, Signal::KILL));
    let (_alive, exited) = oneshot::channel::<()>();
    let task = tokio::spawn(async move {
        let _guard = guard;
        let _ = exited.await;
        match leftover {
            Leftover::Waits | Leftover::IsAborted => {}
            Leftover::Ends => return sleep(secs(5)).await,
            Leftover::KillsAtOnce => return child.start_kill().unwrap(),
            Leftover::KillsLater => {
                sleep(secs(5)).await;
                child.kill().await.unwrap();
            }
            Leftover::AsksOnStdin => {
                let _ = tokio::io::AsyncWriteExt::write_all(child.stdin.as_mut().unwrap(), b"q").await;
            }
        }
        let _ = child.wait().await;
    });
    sleep(Duration::from_millis(50)).await;
    (leftover == Leftover::IsAborted).then(|| task.abort());
    linger(lingers);
}

fn each_leftover(test: impl Fn(Behaviour, Leftover, bool)) {
    use Leftover::*;
    for lingers in [false, true] {
        for leftover in [Waits, IsAborted, Ends, KillsAtOnce, KillsLater, AsksOnStdin] {
            test(Behaviour::ffmpeg(), leftover, lingers);
        }
        // This one would end by itself while the leftovers linger.
        test(Behaviour::exits_before_stop(), Waits, lingers);
    }
}

#[test]
fn no_leftover_task_excuses_a_child_that_was_running_at_the_exit() {
    each_leftover(|behaviour, leftover, lingers| {
        // An optimised build cannot tell a task's own signal from its destructor's.
        if cfg!(debug_assertions) || !matches!(leftover, Leftover::KillsAtOnce | Leftover::KillsLater) {
            breaks(rules::LEFT_RUNNING, move || leaves(behaviour.clone(), Cleanup::Nothing, leftover, lingers));
        }
    });
}

#[test]
fn a_destructor_that_kills_the_child_counts_whatever_its_task_does_after_the_exit() {
    for cleanup in [Cleanup::KillOnDrop, Cleanup::Guard] {
        each_leftover(|behaviour, leftover, lingers| {
            Search::new().runs(12).check(move || leaves(behaviour.clone(), cleanup, leftover, lingers));
        });
    }
}

#[test]
fn kill_on_drop_earns_nothing_for_a_child_that_is_never_dropped() {
    let failure = breaks(rules::LEFT_RUNNING, || async {
        healthy();
        std::mem::forget(at_the_stop(tool().kill_on_drop(true)).await);
    });
    assert!(failure.notes[0].starts_with("`kill_on_drop` has not fired"), "{failure}");
}

/// A task holds `held` for ever.
fn leave_in_a_task(held: impl Send + 'static) {
    tokio::spawn(async move {
        let _held = held;
        std::future::pending::<()>().await;
    });
}

#[test]
fn a_destructors_sigterm_is_enough_only_for_a_child_that_it_ends_at_once() {
    let body = |behaviour: Behaviour| async move {
        Program::new("tool", behaviour);
        let child = at_the_stop(&mut tool()).await;
        leave_in_a_task((Guard(child.id().unwrap() as i32, Signal::TERM), child));
    };
    passes(move || body(Behaviour::new("plain", [winddown_process::Action::Ready])));
    breaks(rules::LEFT_RUNNING, move || body(Behaviour::ignores_sigterm()));
}

#[test]
fn a_destructor_may_ask_the_child_to_stop_and_poll_until_it_has() {
    struct Patient(Child);

    impl Drop for Patient {
        fn drop(&mut self) {
            self.0.signal(Signal::TERM).unwrap();
            while self.0.try_wait().unwrap().is_none() {}
        }
    }

    for lingers in [false, true] {
        passes(move || async move {
            healthy().must_be_reaped();
            leave_in_a_task(Patient(at_the_stop(&mut tool()).await));
            linger(lingers);
        });
    }
}

#[test]
fn a_child_that_a_leftover_task_spawns_is_not_judged() {
    passes(|| async {
        healthy();
        at_the_stop(&mut tool()).await.kill().await.unwrap();
        tokio::spawn(async {
            sleep(secs(1)).await;
            tool().spawn().unwrap().wait().await
        });
        linger(true);
    });
}

#[test]
fn a_leftover_task_that_reaps_a_child_does_not_make_a_guards_pid_stale() {
    Search::new().runs(20).check(|| async {
        healthy();
        let mut child = at_the_stop(&mut tool()).await;
        leave_in_a_task(Guard(child.id().unwrap() as i32, Signal::KILL));
        child.start_kill().unwrap();
        tokio::spawn(async move { child.wait().await });
        linger(true);
    });
}
