//! Describing programs, and mistakes in doing so.

use std::os::fd::AsRawFd;

use winddown_process::{Action, Ending, Signal, kill};

use super::*;

#[test]
fn an_undescribed_program_is_misuse_and_never_runs() {
    let witness = std::env::temp_dir().join(format!("winddown-undescribed-{}", std::process::id()));
    let path = witness.clone();
    let failure = breaks(Rule::MISUSE, move || {
        Program::new("tuoch", Behaviour::runs_until_signalled());
        let status = Command::new("touch").arg(&path).status();
        async { drop(status.await) }
    });
    assert!(failure.message.ends_with(r#"spawns "touch", which the test does not describe (it describes "tuoch")"#));
    assert!(!witness.exists());
}

#[test]
fn a_test_that_spawns_nothing_is_vacuous() {
    breaks(Rule::VACUOUS, || async {
        healthy();
        shutdown_requested().await;
    });
}

#[test]
fn describing_a_program_twice_is_misuse() {
    breaks(Rule::MISUSE, || async { drop((healthy(), healthy())) });
}

#[test]
fn a_name_matches_the_end_of_a_path_and_each_spawn_can_differ() {
    passes(|| async {
        let program = Program::from_fn("tool", |command| match command.get_args().next() {
            Some(_) => Behaviour::new("version", [Action::stdout("1.0\n"), Action::Exit(0)]),
            None => Behaviour::runs_until_signalled(),
        });
        assert_eq!(Command::new("/opt/bin/tool").arg("--version").output().await.unwrap().stdout, b"1.0\n");
        at_the_stop(&mut tool()).await.kill().await.unwrap();
        let [version, worker] = &program.spawns()[..] else { panic!("there were two spawns") };
        assert_eq!((&version.args[..], version.ending), (&["--version".into()][..], Ending::OnItsOwn));
        assert_eq!((&worker.signals[..], worker.ending, worker.reaped), (&[Signal::KILL][..], Ending::Killed, true));
    });
}

#[test]
fn a_fake_pid_lies_above_every_real_one() {
    passes(|| async {
        healthy();
        assert!(at_the_stop(tool().kill_on_drop(true)).await.id().unwrap() > 1 << 22);
    });
}

#[test]
fn a_signal_to_a_real_pid_reaches_it_from_inside_a_run() {
    use std::os::unix::process::ExitStatusExt;

    let mut real = std::process::Command::new("sleep").arg("60").spawn().unwrap();
    let pid = real.id() as i32;
    Search::new().runs(2).check(move || async move {
        shutdown_requested().await;
        kill(pid, Signal::TERM).unwrap();
    });
    assert_eq!(real.wait().unwrap().signal(), Some(libc::SIGTERM));
}

#[test]
fn asking_for_a_fake_pipes_descriptor_names_the_line() {
    let failure = breaks(Rule::UNSUPPORTED, || async {
        healthy();
        tool().spawn().unwrap().stdout.unwrap().as_raw_fd();
    });
    assert!(failure.message.starts_with(&format!("{}:{}", file!(), line!() - 2)), "{failure}");
}

#[test]
fn handles_and_futures_can_move_between_threads_as_tokios_do() {
    fn is_send(_: impl Send) {}
    fn is_shareable<T: Send + Sync + Unpin + 'static>() {}

    is_shareable::<(Command, Child, Program, Behaviour)>();
    let _ = |command: &mut Command, mut child: Child| {
        is_send((command.status(), command.output()));
        is_send(child.wait());
        is_send(child.kill());
        is_send(child.wait_with_output());
    };
}
