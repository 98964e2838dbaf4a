//! A server of the user's own, behind `--tcp`.

use std::net::TcpListener;
use std::{io, thread};

use super::*;

/// Gives the value of `--tcp` for a server that echoes.
fn echo_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let flag = format!("DB={}", listener.local_addr().unwrap().port());
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(io::copy(&mut &stream, &mut &stream))));
    flag
}

/// Holds a lock across two round trips.
fn client(on_sigterm: &str) -> String {
    let job = "touch $RUN_DIR/lock; echo secret >&3; head -1 <&3; echo ok >&3; head -1 <&3; rm $RUN_DIR/lock";
    let idle = "[ $stopping ] || { sleep 600 & wait; kill $!; }";
    format!("trap '{on_sigterm}' TERM; exec 3<>/dev/tcp/127.0.0.1/$DB; {{ {job}; }} > /dev/null; {idle}")
}

#[test]
fn the_signal_lands_while_a_reply_is_held() {
    let flags = ["--tcp", &echo_server(), "--verify", "test ! -e $RUN_DIR/lock"];
    assert_has(&passes(&flags, &client("stopping=1")), "DB.reply (2)");
    let report = fails("verify failed", &flags, &client("[ $! ] && kill $!; exit 0"));
    assert_has(&report, "replies with 7 bytes");
    assert!(!report.lines().any(|line| line.contains("secret") && !line.starts_with("replay:")), "{report}");
}

#[test]
fn the_signal_meets_a_silent_job_although_the_replies_before_it_vary_in_number() {
    let runs = tempfile::NamedTempFile::new().unwrap();
    let program = format!(
        "trap 'kill $!; exit' TERM; exec 3<>/dev/tcp/127.0.0.1/$DB; ask() {{ echo >&3; read <&3; }}; \
         ask; echo >> {0}; while read; do ask; ask; done < {0}; \
         touch $RUN_DIR/lock; sleep 0.6 & wait; rm $RUN_DIR/lock; ask; sleep 600 & wait",
        runs.path().display()
    );
    let flags = ["--tcp", &echo_server(), "--verify", "test ! -e $RUN_DIR/lock", "--runs", "3"];
    fails("verify failed", &flags, &program);
}

#[test]
fn a_server_that_is_not_there_is_named() {
    // Bound, so that no other test takes the port, but not listening.
    let reserved = tokio::net::TcpSocket::new_v4().unwrap();
    reserved.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let flag = format!("DB={}", reserved.local_addr().unwrap().port());
    assert_has(&printed(&mut exec(&["--tcp", &flag], &client("exit")), 2), "no server listens");
}
