//! A program that signals itself or its group.

#![allow(unsafe_code)]

use std::os::unix::process::{CommandExt, ExitStatusExt};

use winddown_fakes::platform::{Ended, Platform};
use winddown_fakes::signal::Sig;
use winddown_fakes::signal::rules::UNHANDLED;
use winddown_fakes::signal::unix::{SignalKind, signal};
use winddown_process::Signal;

use super::*;

const IS_ALONE: &str = "IS_IN_A_GROUP_OF_ITS_OWN";

/// Runs the calling test again in a process group of its own, so that a signal that escapes hits nothing else.
fn alone(test: fn()) {
    if std::env::var_os(IS_ALONE).is_some() {
        return test();
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(IS_ALONE, "1").process_group(0);
    let output = command.output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}

// SAFETY: none of these calls takes a pointer.
const TO_ITSELF: [fn() -> i32; 3] = [
    || unsafe { libc::kill(libc::getpid(), libc::SIGTERM) },
    || unsafe { libc::raise(libc::SIGTERM) },
    || winddown_process::kill(std::process::id() as i32, Signal::TERM).map_or(-1, |()| 0),
];

// SAFETY: as above.
const TO_ITS_GROUP: [fn() -> i32; 5] = [
    || unsafe { libc::kill(0, libc::SIGTERM) },
    || unsafe { libc::kill(-libc::getpgrp(), libc::SIGTERM) },
    || unsafe { libc::kill(-libc::getpid(), libc::SIGTERM) },
    || unsafe { libc::killpg(0, libc::SIGTERM) },
    || unsafe { libc::killpg(libc::getpgid(0), libc::SIGTERM) },
];

/// Says whether the signal also reached a child in the program's group, and one in a group of its own.
fn reached(send: fn() -> i32) -> Vec<String> {
    results(Search::new().runs(20), move || async move {
        let (program, mut sigterm) = (healthy(), signal(SignalKind::terminate()).unwrap());
        let mut command = tool();
        let _children = [command.kill_on_drop(true).spawn().unwrap(), at_the_stop(command.process_group(0)).await];
        assert_eq!(send(), 0);
        sigterm.recv().await;
        format!("{:?}", Vec::from_iter(program.spawns().iter().map(|spawn| spawn.signals == [Signal::TERM])))
    })
}

#[test]
fn a_signal_to_itself_reaches_the_programs_listener_alone() {
    alone(|| TO_ITSELF.into_iter().for_each(|send| assert_eq!(reached(send), ["[false, false]"])));
}

#[test]
fn a_signal_to_its_group_reaches_the_children_in_that_group_too() {
    alone(|| TO_ITS_GROUP.into_iter().for_each(|send| assert_eq!(reached(send), ["[true, false]"])));
}

#[test]
fn with_no_handler_it_fails_the_run_and_spares_the_test_binary() {
    alone(|| {
        for send in TO_ITSELF.into_iter().chain(TO_ITS_GROUP) {
            breaks(UNHANDLED, move || async move {
                shutdown_requested().await;
                send();
            });
        }
    });
}

#[test]
fn killing_the_group_of_a_child_that_has_none_of_its_own_kills_the_program() {
    alone(|| {
        let failure = breaks(UNHANDLED, || async {
            healthy();
            let pid = at_the_stop(&mut tool()).await.id().unwrap() as i32;
            // SAFETY: the calls take no pointers.
            unsafe { libc::killpg(libc::getpgid(pid), libc::SIGKILL) };
        });
        assert!(failure.message.starts_with("SIGKILL ended") && failure.notes[0].contains("process_group(0)"));
    });
}

#[test]
fn a_real_fork_of_a_run_signals_itself_for_real() {
    alone(|| {
        Search::new().runs(2).check(|| async {
            shutdown_requested().await;
            let mut command = std::process::Command::new("true");
            // SAFETY: `raise` may be called between a fork and its exec.
            unsafe { command.pre_exec(|| Ok(_ = libc::raise(libc::SIGTERM))) };
            assert_eq!(command.status().unwrap().signal(), Some(libc::SIGTERM));
        });
    });
}

#[test]
fn a_supervisor_can_signal_its_group_and_reap_any_child_at_each_sigchld() {
    alone(|| {
        passes(|| async {
            healthy().must_be_reaped();
            let (_sigterm, mut ended) = (signal(SignalKind::terminate()), signal(SignalKind::child()).unwrap());
            let _children = [at_the_stop(&mut tool()).await, at_the_stop(&mut tool()).await];
            winddown_process::kill(0, Signal::TERM).unwrap();
            loop {
                // SAFETY: the status may be null.
                match unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) } {
                    -1 => break,
                    0 => _ = ended.recv().await,
                    _ => {}
                }
            }
        });
    });
}

#[test]
fn allow_kill_excuses_a_fatal_signal_to_oneself() {
    alone(|| {
        for (fatal, ended) in [(Signal::INT, Ended::Signalled(Sig::Int)), (Signal::KILL, Ended::Killed)] {
            let body = move |allow_kill| async move {
                let main = async {
                    signal(SignalKind::terminate()).unwrap().recv().await;
                    winddown_process::kill(std::process::id() as i32, fatal).unwrap();
                };
                assert_eq!(Platform::systemd().allow_kill(allow_kill).run(main).await, ended);
            };
            passes(move || body(true));
            breaks(UNHANDLED, move || body(false));
        }
    });
}
