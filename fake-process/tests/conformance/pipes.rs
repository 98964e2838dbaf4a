//! The three pipes.

use crate::support::*;

const CAPACITY: usize = 65_536;

fn writer(bytes: usize) -> Command {
    shell([Action::stdout(vec![0; bytes]), Exit(0)], &format!("exec head -c {bytes} /dev/zero"))
}

/// Exits 4 at the end of its input.
fn reader() -> Command {
    let mut command = shell([Action::on(Trigger::EndOfInput, [Exit(4)]), Ready], "echo ready; cat; exit 4");
    command.stdin(Stdio::piped());
    command
}

conformance! {
    async fn output_that_fits_the_pipe_needs_no_reader() {
        assert!(writer(CAPACITY).spawn().unwrap().wait().await.unwrap().success());
    }

    async fn one_byte_more_blocks_the_child_until_it_is_read() {
        let mut child = writer(CAPACITY + 1).spawn().unwrap();
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        assert_eq!(rest_of_output(&mut child).await.len(), CAPACITY + 1);
        assert!(child.wait().await.unwrap().success());
    }

    async fn a_blocked_child_with_no_handler_dies_of_sigterm() {
        let mut child = writer(2 * CAPACITY).spawn().unwrap();
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        child.signal(Signal::TERM).unwrap();
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGTERM));
    }

    async fn a_handler_that_prints_to_a_full_pipe_waits_for_the_reader() {
        let actions = [Action::on(Signal::TERM, [Trailer, Exit(0)]), Ready, Action::stdout(vec![0; 2 * CAPACITY])];
        let script = format!("trap 'echo trailer; exit 0' TERM; echo ready; head -c {} /dev/zero", 2 * CAPACITY);
        let mut child = ready(&mut shell(actions, &format!("{script}; {IDLE}"))).await;
        child.stdout.as_mut().unwrap().read_u8().await.unwrap();
        child.signal(Signal::TERM).unwrap();
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        assert!(rest_of_output(&mut child).await.ends_with("\0trailer\n"));
        assert!(child.wait().await.unwrap().success());
    }

    async fn a_writer_whose_reader_is_gone_dies_of_sigpipe() {
        let mut child = writer(2 * CAPACITY).spawn().unwrap();
        child.stdout = None;
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGPIPE));
    }

    async fn wait_closes_stdin_on_its_first_poll_only() {
        let mut child = ready(&mut reader()).await;
        drop(child.wait());
        sleep(A_WHILE).await;
        assert_eq!(child.try_wait().unwrap(), None);
        assert!(child.stdin.is_some());
        assert_eq!(child.wait().await.unwrap().code(), Some(4));
    }

    async fn wait_leaves_a_taken_stdin_open() {
        let mut child = ready(&mut reader()).await;
        let stdin = child.stdin.take().unwrap();
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        drop(stdin);
        assert_eq!(child.wait().await.unwrap().code(), Some(4));
    }

    async fn a_pipe_holds_sixteen_pages_however_full_each_is() {
        let mut command = sleeper();
        for (bytes, writes) in [(2048, 32), (2049, 16), (3000, 16), (4097, 10)] {
            let mut child = ready(command.stdin(Stdio::piped())).await;
            let (stdin, chunk) = (child.stdin.as_mut().unwrap(), vec![0; bytes]);
            let mut done = 0;
            while timeout(A_WHILE, stdin.write_all(&chunk)).await.is_ok() {
                done += 1;
            }
            assert_eq!(done, writes, "writes of {bytes} bytes");
            child.kill().await.unwrap();
        }
    }

    async fn a_full_pipe_has_room_only_once_a_whole_page_is_read() {
        let mut child = writer(CAPACITY + 1).spawn().unwrap();
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).await.unwrap();
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        child.stdout.as_mut().unwrap().read_exact(&mut [0; 4096 - 100]).await.unwrap();
        assert!(child.wait().await.unwrap().success());
    }

    async fn a_command_holds_the_pipe_end_that_it_was_given_until_it_is_dropped_or_given_another() {
        let (mut readers, writers) = (reader(), shell_at("/bin/sh", [Exit(0)], "exit 0"));
        let mut writers = Some(writers);
        for is_dropped in [false, true] {
            let mut child = ready(&mut readers).await;
            let pipe: Stdio = child.stdin.take().unwrap().try_into().unwrap();
            writers.as_mut().unwrap().stdout(pipe).status().await.unwrap();
            assert!(timeout(A_WHILE, child.wait()).await.is_err());
            let (status, ()) = tokio::join!(biased; child.wait(), async {
                if is_dropped { writers = None } else { _ = writers.as_mut().unwrap().stdout(Stdio::null()) }
            });
            assert_eq!(status.unwrap().code(), Some(4));
        }
    }

    async fn a_pipe_end_closes_with_a_stdio_that_no_command_was_given() {
        let mut child = ready(&mut reader()).await;
        drop::<Stdio>(child.stdin.take().unwrap().try_into().unwrap());
        assert_eq!(child.wait().await.unwrap().code(), Some(4));
    }

    async fn a_null_stdin_is_at_its_end() {
        assert_eq!(reader().stdin(Stdio::null()).spawn().unwrap().wait().await.unwrap().code(), Some(4));
    }

    async fn a_child_answers_each_request_even_when_it_comes_in_pieces() {
        let actions = [Action::on("ping\n", [Action::stdout("pong\n")]), Action::on(Trigger::EndOfInput, [Exit(0)])];
        let mut child = shell(actions, "while read line; do echo pong; done").stdin(Stdio::piped()).spawn().unwrap();
        for piece in ["pi", "ng\nping\np", "ing\n"] {
            child.stdin.as_mut().unwrap().write_all(piece.as_bytes()).await.unwrap();
            sleep(Duration::from_millis(5)).await;
        }
        assert_eq!(child.wait_with_output().await.unwrap().stdout, b"pong\npong\npong\n");
    }

    async fn a_write_to_a_child_that_does_not_read_blocks_and_fails_at_its_exit() {
        let mut child = ready(sleeper().stdin(Stdio::piped())).await;
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(b"small").await.unwrap();
        let mut large = tokio::spawn(async move { stdin.write_all(&vec![0; CAPACITY]).await });
        assert!(timeout(A_WHILE, &mut large).await.is_err());
        child.kill().await.unwrap();
        assert_eq!(large.await.unwrap().unwrap_err().kind(), ErrorKind::BrokenPipe);
    }

    async fn one_childs_output_can_be_anothers_input() {
        let mut first = shell_at("/bin/sh", [Action::stdout("ping\n"), Exit(0)], "echo ping").spawn().unwrap();
        let pipe: Stdio = first.stdout.take().unwrap().try_into().unwrap();
        let actions = [Action::on("ping\n", [Action::stdout("pong\n")]), Action::on(Trigger::EndOfInput, [Exit(0)])];
        let second = shell(actions, "while read line; do echo pong; done").stdin(pipe).output();
        assert_eq!(second.await.unwrap().stdout, b"pong\n");
        assert!(first.wait().await.unwrap().success());
    }

    async fn a_child_that_waits_for_input_hears_another_that_runs_on() {
        let ping = [Action::sleep(Duration::from_millis(50)), Action::stdout("ping\n")];
        let mut first = shell_at("/bin/sh", ping, "sleep 0.05; echo ping; exec sleep 60").spawn().unwrap();
        let pipe: Stdio = first.stdout.take().unwrap().try_into().unwrap();
        let second = shell([Action::on("ping\n", [Exit(4)])], "read line; exit 4").stdin(pipe).status();
        assert_eq!(second.await.unwrap().code(), Some(4));
        first.kill().await.unwrap();
    }

    async fn a_child_that_is_blocked_on_its_output_reads_no_input() {
        let actions = [Action::on(Trigger::EndOfInput, [Exit(0)]), Action::stdout(vec![0; 2 * CAPACITY])];
        let script = format!("head -c {} /dev/zero; exec cat >/dev/null", 2 * CAPACITY);
        let mut child = shell(actions, &script).stdin(Stdio::piped()).spawn().unwrap();
        let input = vec![0; CAPACITY + 1];
        assert!(timeout(A_WHILE, child.stdin.as_mut().unwrap().write_all(&input)).await.is_err());
        child.kill().await.unwrap();
    }

    async fn a_small_write_goes_in_whole_or_waits_and_a_large_one_takes_the_room_that_is_left() {
        let mut command = sleeper();
        for (bytes, written) in [(100, Some(100)), (101, None), (4096 + 100, Some(100))] {
            let mut child = ready(command.stdin(Stdio::piped())).await;
            let stdin = child.stdin.as_mut().unwrap();
            for page in vec![0; CAPACITY - 100].chunks(4096) {
                stdin.write_all(page).await.unwrap();
            }
            assert_eq!(timeout(A_WHILE, stdin.write(&vec![0; bytes])).await.ok().map(Result::unwrap), written);
            child.kill().await.unwrap();
        }
    }

    async fn a_grandchild_goes_on_writing_after_its_parent_has_ended() {
        let actions = [Action::fork([Action::stdout(vec![0; 2 * CAPACITY]), Exit(0)]), Exit(0)];
        let mut child = shell(actions, &format!("head -c {} /dev/zero &", 2 * CAPACITY)).spawn().unwrap();
        child.wait().await.unwrap();
        assert_eq!(rest_of_output(&mut child).await.len(), 2 * CAPACITY);
    }

    async fn a_suspended_writer_does_not_go_on_when_its_pipe_has_room() {
        let mut child = writer(2 * CAPACITY).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_u8().await.unwrap();
        child.signal(Signal::STOP).unwrap();
        reaches_state(&child, 'T').await;
        let mut stdout = child.stdout.take().unwrap();
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
        assert!(timeout(A_WHILE, child.wait()).await.is_err());
        child.signal(Signal::CONT).unwrap();
        assert!(child.wait().await.unwrap().success());
    }
}

/// Whether it closes the pipe depends on tokio's version, so the real one gives the answer.
#[test]
fn shutdown_does_to_a_fake_stdin_what_it_does_to_a_real_one() {
    async fn closes() -> bool {
        let mut child = ready(&mut reader()).await;
        let mut stdin = child.stdin.take().unwrap();
        stdin.shutdown().await.unwrap();
        let refusal = stdin.write(b"x").await.err().map(|error| error.kind());
        match refusal {
            Some(kind) => assert_eq!(kind, ErrorKind::BrokenPipe),
            None => {
                assert!(timeout(A_WHILE, child.wait()).await.is_err());
                drop(stdin);
            }
        }
        assert_eq!(timeout(PATIENCE, child.wait()).await.unwrap().unwrap().code(), Some(4));
        refusal.is_some()
    }
    let real = tokio::runtime::Runtime::new().unwrap().block_on(closes());
    winddown_harness::Search::new().runs(50).check(move || async move {
        winddown_harness::shutdown_requested().await;
        assert_eq!(closes().await, real);
    });
}
