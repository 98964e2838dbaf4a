//! Signals, process groups and grandchildren.

use winddown_fakes::signal::unix::{SignalKind, signal};

use crate::support::*;

fn graceful() -> Command {
    let actions = [Action::on(Signal::TERM, [Trailer, Exit(5)]), Ready];
    shell(actions, &format!("trap 'echo trailer; exit 5' TERM; echo ready; {IDLE}"))
}

/// Leads a process group, and waits for a child that shares its stdout.
fn wrapper() -> Command {
    let mut command = shell([Action::fork([Ready]), Action::WaitForChildren], "(echo ready; exec sleep 60) & wait");
    command.process_group(0);
    command
}

conformance! {
    async fn a_signal_with_no_handler_kills() {
        let mut child = ready(&mut sleeper()).await;
        assert_eq!(libc_kill(pid(&child), libc::SIGTERM), Ok(()));
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGTERM));
    }

    async fn a_signal_after_the_ready_line_finds_the_handler() {
        let mut child = ready(&mut graceful()).await;
        winddown_process::kill(pid(&child), Signal::TERM).unwrap();
        assert_eq!(rest_of_output(&mut child).await, "trailer\n");
        assert_eq!(child.wait().await.unwrap().code(), Some(5));
    }

    async fn a_signal_just_after_the_spawn_may_find_no_handler() {
        let mut child = graceful().spawn().unwrap();
        child.signal(Signal::TERM).unwrap();
        let (output, status) = (rest_of_output(&mut child).await, child.wait().await.unwrap());
        match output.ends_with("trailer\n") {
            true => assert_eq!(status.code(), Some(5)),
            false => assert_eq!(status.signal(), Some(libc::SIGTERM)),
        }
    }

    async fn an_ignored_signal_succeeds_and_does_nothing() {
        let mut child = ready(&mut shell([Ignore(Signal::TERM), Ready], "trap '' TERM; echo ready; exec sleep 60")).await;
        child.signal(Signal::TERM).unwrap();
        child.signal(libc::SIGWINCH).unwrap();
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        child.kill().await.unwrap();
    }

    async fn a_handler_that_returns_lets_the_child_go_on() {
        let actions = [Action::on(Signal::USR1, [Action::stdout("reloaded\n")]), Ready];
        let mut child = ready(&mut shell(actions, &format!("trap 'echo reloaded' USR1; echo ready; {IDLE}"))).await;
        for _ in 0..2 {
            child.signal(Signal::USR1).unwrap();
            expect_line(&mut child, "reloaded").await;
        }
        child.kill().await.unwrap();
    }

    async fn the_first_fatal_signal_settles_the_status() {
        let mut child = ready(&mut sleeper()).await;
        child.signal(Signal::TERM).unwrap();
        child.kill().await.unwrap();
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGTERM));
    }

    async fn a_number_that_is_no_signal_is_refused() {
        let mut child = ready(&mut sleeper()).await;
        assert_eq!(libc_kill(pid(&child), 1000), Err(libc::EINVAL));
        child.kill().await.unwrap();
    }

    async fn a_suspended_child_holds_sigterm_until_sigcont() {
        let mut child = ready(&mut sleeper()).await;
        child.signal(Signal::STOP).unwrap();
        reaches_state(&child, 'T').await;
        child.signal(Signal::TERM).unwrap();
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        child.signal(Signal::CONT).unwrap();
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGTERM));
    }

    async fn of_two_pending_signals_the_lower_number_kills() {
        let mut child = ready(&mut sleeper()).await;
        child.signal(Signal::STOP).unwrap();
        reaches_state(&child, 'T').await;
        for signal in [Signal::TERM, Signal::USR1, Signal::CONT] {
            child.signal(signal).unwrap();
        }
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGUSR1));
    }

    async fn sigchld_comes_when_a_child_is_suspended_and_when_it_ends() {
        let mut changes = signal(SignalKind::child()).unwrap();
        let mut child = ready(&mut sleeper()).await;
        child.signal(Signal::STOP).unwrap();
        changes.recv().await;
        child.start_kill().unwrap();
        while child.try_wait().unwrap().is_none() {
            changes.recv().await;
        }
    }

    async fn a_suspended_child_dies_of_sigkill() {
        let mut child = ready(&mut sleeper()).await;
        child.signal(Signal::STOP).unwrap();
        reaches_state(&child, 'T').await;
        child.kill().await.unwrap();
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGKILL));
    }

    async fn a_grandchild_outlives_the_kill_and_holds_the_pipe_until_its_group_is_signalled() {
        let mut child = ready(&mut wrapper()).await;
        let group = libc_getpgid(pid(&child)).unwrap();
        assert_eq!(group, pid(&child));
        child.kill().await.unwrap();
        assert!(timeout(A_WHILE, rest_of_output(&mut child)).await.is_err());
        assert_eq!(libc_killpg(group, libc::SIGKILL), Ok(()));
        assert_eq!(rest_of_output(&mut child).await, "");
    }

    async fn a_negative_pid_reaches_the_whole_group() {
        let mut child = ready(&mut wrapper()).await;
        assert_eq!(libc_kill(-pid(&child), libc::SIGKILL), Ok(()));
        assert_eq!(rest_of_output(&mut child).await, "");
        child.wait().await.unwrap();
    }

    async fn a_child_leads_no_group_unless_it_is_given_one() {
        let mut child = ready(&mut sleeper()).await;
        assert_ne!(libc_getpgid(pid(&child)).unwrap(), pid(&child));
        assert_eq!(libc_getpgid(pid(&child)), libc_getpgid(0));
        assert_eq!(libc_killpg(pid(&child), 0), Err(libc::ESRCH));
        child.kill().await.unwrap();
    }

    async fn a_signal_can_come_to_be_ignored_after_the_start() {
        let actions = [Action::stderr("starting\n"), Ignore(Signal::TERM), Ready];
        let mut child = ready(&mut shell(actions, "echo starting >&2; trap '' TERM; echo ready; exec sleep 60")).await;
        child.signal(Signal::TERM).unwrap();
        child.kill().await.unwrap();
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGKILL));
    }

    async fn waitpid_takes_the_status_and_leaves_none_for_the_handle() {
        let mut child = ready(&mut sleeper()).await;
        let pid = pid(&child);
        assert_eq!(libc_waitpid(pid, libc::WNOHANG), Ok(None));
        child.start_kill().unwrap();
        assert_eq!(libc_waitpid(pid, 0), Ok(Some(libc::SIGKILL)));
        assert_eq!(libc_waitpid(pid, libc::WNOHANG), Err(libc::ECHILD));
        assert_eq!(child.try_wait().unwrap_err().raw_os_error(), Some(libc::ECHILD));
        assert_eq!(child.wait().await.unwrap_err().raw_os_error(), Some(libc::ECHILD));
    }

    async fn waitpid_finds_a_child_by_its_group() {
        let child = shell([Exit(7)], "exit 7").process_group(0).spawn().unwrap();
        reaches_state(&child, 'Z').await;
        assert_eq!(libc_waitpid(-pid(&child), libc::WNOHANG), Ok(Some(7 << 8)));
    }

    async fn dropping_a_child_that_has_exited_frees_its_pid() {
        let child = zombie().await;
        let pid = pid(&child);
        drop(child);
        assert_eq!(libc_kill(pid, 0), Err(libc::ESRCH));
    }
}
