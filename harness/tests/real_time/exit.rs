//! After the exit, nothing reaches a real server.

use std::io::Read;
use std::net::{SocketAddr, TcpListener};

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use winddown_harness::{CloseCheck, Rule, Script, Search, shutdown_requested};

/// What a server outside the search has been sent, once `program` has been stopped at once.
fn received<F: Future<Output = ()>>(program: impl Fn(SocketAddr) -> F + Send + Sync + 'static) -> Vec<u8> {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    Search::new().real_time().replay(Script::new().stop()).run(move || program(address)).unwrap_passed();
    server.set_nonblocking(true).unwrap();
    let mut bytes = Vec::new();
    while let Ok((mut connection, _)) = server.accept() {
        connection.set_nonblocking(false).unwrap();
        connection.read_to_end(&mut bytes).unwrap();
    }
    bytes
}

async fn acknowledge(address: SocketAddr, lingers: bool, awaits: bool) {
    let _page = lingers.then(|| CloseCheck::new("page"));
    let mut socket = TcpStream::connect(address).await.unwrap();
    shutdown_requested().await;
    let on_old_connection = tokio::spawn(async move { socket.write_u8(1).await });
    let on_new_connection = tokio::spawn(async move { TcpStream::connect(address).await?.write_u8(2).await });
    if awaits {
        on_old_connection.await.unwrap().unwrap();
        on_new_connection.await.unwrap().unwrap();
    }
}

#[test]
fn a_write_that_is_left_to_a_task_never_arrives() {
    assert_eq!(received(|address| acknowledge(address, false, false)), []);
    assert_eq!(received(|address| acknowledge(address, false, true))[..2], [1, 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_never_arrives_though_leftovers_run_on() {
    assert_eq!(received(|address| acknowledge(address, true, false)), []);
    assert_eq!(received(|address| acknowledge(address, true, true))[..2], [1, 2]);
}

#[test]
fn a_leftover_that_is_cut_off_still_shows_a_use_after_close() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let outcome = Search::new().real_time().runs(1).run(move || async move {
        let (page, mut socket) = (CloseCheck::new("page"), TcpStream::connect(address).await.unwrap());
        shutdown_requested().await;
        page.close();
        tokio::spawn(async move {
            socket.write_u8(1).await.unwrap();
            page.touch();
        });
    });
    outcome.unwrap_broken(Rule::USE_AFTER_CLOSE);
}
