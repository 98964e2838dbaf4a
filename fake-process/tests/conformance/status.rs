//! Spawning, zombies, reaping and exit statuses.

use winddown_process::SpawnError;

use crate::support::*;

fn spawn_error(path: &str, error: SpawnError) -> std::io::Error {
    described(path, Behaviour::fails_to_spawn(error)).spawn().unwrap_err()
}

conformance! {
    async fn spawn_errors_are_synchronous_and_have_their_kinds() {
        assert_eq!(spawn_error("/no/such/program", SpawnError::NotFound).kind(), ErrorKind::NotFound);
        assert_eq!(spawn_error("/etc/passwd", SpawnError::PermissionDenied).kind(), ErrorKind::PermissionDenied);
        assert_eq!(sleeper().arg("a\0b").spawn().unwrap_err().kind(), ErrorKind::InvalidInput);
    }

    async fn a_running_child_has_an_id_and_no_status() {
        let mut child = ready(&mut sleeper()).await;
        assert!(child.id().is_some());
        assert_eq!(child.try_wait().unwrap(), None);
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        child.kill().await.unwrap();
        assert_eq!(child.id(), None);
        let status = child.wait().await.unwrap();
        assert_eq!((status.code(), status.signal(), status.into_raw()), (None, Some(9), 9));
    }

    async fn a_zombie_keeps_its_id_until_it_is_reaped_and_its_status_for_ever() {
        let mut child = zombie().await;
        assert!(child.id().is_some());
        let status = child.try_wait().unwrap().unwrap();
        assert_eq!((status.code(), status.signal(), status.into_raw()), (Some(7), None, 7 * 256));
        assert_eq!(child.id(), None);
        assert_eq!(child.try_wait().unwrap(), Some(status));
        assert_eq!(child.wait().await.unwrap(), status);
        child.start_kill().unwrap();
        child.kill().await.unwrap();
    }

    async fn signals_to_a_zombie_succeed_and_change_nothing() {
        let mut child = zombie().await;
        let pid = pid(&child);
        for signal in [libc::SIGINT, libc::SIGKILL, 0] {
            assert_eq!(libc_kill(pid, signal), Ok(()));
        }
        child.start_kill().unwrap();
        child.kill().await.unwrap();
        assert_eq!(child.wait().await.unwrap().code(), Some(7));
        assert_eq!(libc_kill(pid, 0), Err(libc::ESRCH));
    }

    async fn a_dropped_child_runs_on() {
        let mut child = ready(&mut sleeper()).await;
        let (pid, mut stdout) = (pid(&child), child.stdout.take().unwrap());
        drop(child);
        assert!(timeout(A_WHILE, stdout.read_u8()).await.is_err());
        assert_eq!(libc_kill(pid, libc::SIGKILL), Ok(()));
        assert_eq!(stdout.read(&mut [0]).await.unwrap(), 0);
    }

    async fn kill_on_drop_kills_and_the_runtime_reaps() {
        let child = ready(sleeper().kill_on_drop(true)).await;
        let pid = pid(&child);
        drop(child);
        while libc_kill(pid, 0).is_ok() {
            sleep(Duration::from_millis(5)).await;
        }
    }

    async fn a_loop_that_never_yields_sees_a_killed_child_end() {
        let mut child = ready(&mut sleeper()).await;
        child.start_kill().unwrap();
        while child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
    }

    async fn output_collects_both_streams_and_the_status() {
        let actions = [Action::stdout("out\n"), Action::stderr("err\n"), Exit(3)];
        let output = shell(actions, "echo out; echo err >&2; exit 3").output().await.unwrap();
        assert_eq!((&*output.stdout, &*output.stderr, output.status.code()), (&b"out\n"[..], &b"err\n"[..], Some(3)));
    }

    async fn status_gives_the_exit_code() {
        let status = shell([Ready, Exit(127)], "echo ready; no-such-program").stdout(Stdio::null()).status();
        assert_eq!(status.await.unwrap().code(), Some(127));
    }
}
