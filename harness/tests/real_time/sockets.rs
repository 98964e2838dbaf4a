use std::net::SocketAddr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use winddown_harness::fake::World;
use winddown_harness::{Outcome, Rule, Search, kill, run_and_stop, shutdown_requested, stops_within};

use crate::{Counter, GRACE, ms};

/// Echoes each byte after 4 ms.
async fn echo_server() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            tokio::spawn(async move {
                while let Ok(byte) = socket.read_u8().await {
                    sleep(ms(4)).await;
                    drop(socket.write_u8(byte).await);
                }
            });
        }
    });
    address
}

async fn call(socket: &mut TcpStream, byte: u8) {
    socket.write_u8(byte).await.unwrap();
    assert_eq!(socket.read_u8().await.unwrap(), byte);
}

/// Only calls 5 to 8 of 12 form a transaction, and the program records no event that would say where that is.
fn search_a_transaction(finishes_it: bool) -> Outcome {
    Search::new().real_time().runs(if finishes_it { 10 } else { 40 }).set_up(echo_server).run(
        move |server| async move {
            let (stop, mut open) = (CancellationToken::new(), false);
            let program = async {
                let mut socket = TcpStream::connect(server).await.unwrap();
                for step in 1..=12 {
                    if stop.is_cancelled() && !(finishes_it && open) {
                        return;
                    }
                    open = (5..8).contains(&step);
                    call(&mut socket, step).await;
                }
            };
            run_and_stop(program, || stop.cancel(), GRACE).await;
            assert!(!open, "stopped inside the transaction");
        },
    )
}

#[test]
fn the_stop_request_lands_between_real_replies_that_leave_no_event() {
    let failure = search_a_transaction(false).unwrap_failed();
    assert_eq!(failure.rule, Rule::PANIC, "{failure}");
    let report = failure.to_string();
    assert!(report.contains("plain level, in real time") && report.contains("of 3 reruns in real time"), "{report}");
    assert!(search_a_transaction(true).unwrap_passed().level.real_time);
}

#[test]
fn a_hang_beside_a_real_socket_is_reported_and_replays() {
    let test = |search: Search| {
        search.real_time().set_up(echo_server).run(|server| async move {
            let mut socket = TcpStream::connect(server).await.unwrap();
            shutdown_requested().await;
            drop(stops_within(ms(30), socket.read_u8()).await);
        })
    };
    let failure = test(Search::new()).unwrap_failed();
    assert_eq!(failure.rule, Rule::OVERRUN, "{failure}");
    assert_eq!(test(Search::new().replay(failure.script.unwrap())).unwrap_failed().rule, Rule::OVERRUN);
}

#[test]
fn a_task_that_never_waits_still_meets_its_bound() {
    let outcome = Search::new().real_time().run(|| async {
        shutdown_requested().await;
        stops_within(ms(30), async {
            loop {
                tokio::task::yield_now().await;
            }
        })
        .await
    });
    assert_eq!(outcome.unwrap_failed().rule, Rule::SPIN);
}

#[test]
fn fakes_keep_their_times_on_the_real_clock() {
    let delivered = Counter::default();
    let seen = delivered.clone();
    Search::new().real_time().runs(3).check(move || {
        let seen = seen.clone();
        async move {
            let start = std::time::Instant::now();
            World::current().actor("events").step("emit", ms(20)).wait().await;
            assert!(start.elapsed() >= ms(19));
            seen.add();
            shutdown_requested().await;
        }
    });
    assert!(delivered.get() >= 3);
}

#[test]
fn a_server_from_the_set_up_survives_a_kill() {
    Search::new().real_time().runs(2).set_up(echo_server).check(|server| async move {
        shutdown_requested().await;
        kill().await;
        let mut socket = TcpStream::connect(server).await.unwrap();
        stops_within(GRACE, call(&mut socket, 1)).await;
    });
}

#[test]
fn a_socket_in_the_set_up_of_a_paused_search_names_the_setting() {
    let failure = Search::new().set_up(echo_server).run(|_| shutdown_requested()).unwrap_failed();
    assert_eq!(failure.rule, Rule::UNSUPPORTED);
    assert!(failure.to_string().contains("real_time()"), "{failure}");
}
