use std::future::poll_fn;
use std::io::ErrorKind;
use std::pin::Pin;
use std::task::{Context, Waker};

use futures_core::Stream as _;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::{Instant, sleep, timeout};
use winddown_fakes::net::{Link, Listener, Stream, pair};
use winddown_harness::{kill, shutdown_requested};

use super::*;

trait Socket: AsyncRead + AsyncWrite + Unpin {}
impl<S: AsyncRead + AsyncWrite + Unpin> Socket for S {}

/// Longer than any delivery, fake or on loopback.
const TRANSIT: Duration = Duration::from_millis(50);

async fn read_all(socket: &mut impl Socket) -> Result<String, ErrorKind> {
    let mut text = String::new();
    socket.read_to_string(&mut text).await.map(|_| text).map_err(|error| error.kind())
}

/// What TCP does at a close. `connect` gives the two ends of a new connection.
async fn closes_like_tcp<S: Socket>(connect: impl AsyncFn() -> (S, S)) {
    let (mut client, mut server) = connect().await;
    client.write_all(b"request").await.unwrap();
    client.shutdown().await.unwrap();
    assert_eq!(client.write(b"more").await.unwrap_err().kind(), ErrorKind::BrokenPipe);
    assert_eq!(read_all(&mut server).await.as_deref(), Ok("request"));
    server.write_all(b"reply").await.unwrap();
    drop(server);
    assert_eq!(read_all(&mut client).await.as_deref(), Ok("reply"), "the other half stays open");

    let (mut client, server) = connect().await;
    drop(server);
    sleep(TRANSIT).await;
    client.write_all(b"first").await.expect("the first write to a closed peer succeeds");
    sleep(TRANSIT).await;
    assert_eq!(client.write(b"second").await.unwrap_err().kind(), ErrorKind::BrokenPipe);
    assert_eq!(read_all(&mut client).await.as_deref(), Ok(""));

    let (mut client, server) = connect().await;
    client.write_all(b"unread").await.unwrap();
    sleep(TRANSIT).await;
    drop(server);
    assert_eq!(read_all(&mut client).await, Err(ErrorKind::ConnectionReset));
}

#[test]
fn the_fake_closes_like_tcp() {
    passes(|| async {
        closes_like_tcp(async || Link::new().latency(MS..=2 * MS).pair("wire")).await;
        shutdown_requested().await;
    });
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn linux_closes_like_the_fake() {
    use tokio::net::{TcpListener, TcpStream};
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    closes_like_tcp(async || (TcpStream::connect(address).await.unwrap(), listener.accept().await.unwrap().0)).await;

    let mut queued = TcpStream::connect(address).await.unwrap();
    drop(listener);
    assert_eq!(read_all(&mut queued).await, Err(ErrorKind::ConnectionReset));
}

#[test]
fn a_dropped_listener_resets_its_backlog_and_refuses_until_it_is_bound_again() {
    passes(|| async {
        let listener = Listener::new("api");
        let address = listener.address();
        let mut queued = address.connect().await.unwrap();
        assert_eq!(address.bind().unwrap_err().kind(), ErrorKind::AddrInUse);
        shutdown_requested().await;
        drop(listener);
        assert_eq!(read_all(&mut queued).await, Err(ErrorKind::ConnectionReset));
        assert_eq!(address.connect().await.unwrap_err().kind(), ErrorKind::ConnectionRefused);
        let successor = address.bind().unwrap();
        address.connect().await.unwrap();
        successor.accept().await.unwrap();
    });
}

#[test]
fn a_reader_that_expects_whole_writes_is_caught_unless_the_link_promises_them() {
    let body = |link: Link| async move {
        let (mut client, mut server) = link.pair("wire");
        client.write_all(b"one frame").await.unwrap();
        assert_eq!(server.read(&mut [0; 64]).await.unwrap(), 9);
        shutdown_requested().await;
    };
    let failure = breaks(Rule::PANIC, move || body(Link::new()));
    assert!(failure.to_string().contains("of 9 bytes to the server"), "{failure}");
    passes(move || body(Link::new().whole_writes()));
}

#[test]
fn a_writer_waits_for_the_reader_and_every_byte_arrives_in_order() {
    passes(|| async {
        let (mut client, mut server) = Link::new().capacity(7).pair("wire");
        client.write_all(b"1234567").await.unwrap();
        timeout(SECOND, client.write(b"8")).await.expect_err("the pipe is full");
        tokio::spawn(async move { client.write_all(b"89abcdefghijklmnopq").await.unwrap() });
        assert_eq!(read_all(&mut server).await.as_deref(), Ok("123456789abcdefghijklmnopq"));
        shutdown_requested().await;
    });
}

#[test]
fn a_blocked_writer_fails_when_its_peer_closes() {
    passes(|| async {
        let (mut client, server) = Link::new().capacity(4).pair("wire");
        let writer = tokio::spawn(async move { client.write_all(&[0; 64]).await });
        shutdown_requested().await;
        drop(server);
        assert_eq!(writer.await.unwrap().unwrap_err().kind(), ErrorKind::BrokenPipe);
    });
}

#[test]
fn bytes_take_the_links_latency() {
    passes(|| async {
        let ((mut client, mut server), start) = (Link::new().latency(SECOND..=2 * SECOND).pair("wire"), Instant::now());
        client.write_u8(1).await.unwrap();
        server.read_u8().await.unwrap();
        assert!((SECOND..=2 * SECOND).contains(&start.elapsed()));
        shutdown_requested().await;
    });
}

#[test]
fn the_peer_of_a_killed_program_gets_what_was_written_and_then_the_end() {
    passes(|| async {
        let (mut client, mut server) = pair("wire");
        server.write_all(b"last words").await.unwrap();
        tokio::spawn(async move { server.read_u8().await });
        shutdown_requested().await;
        kill().await;
        assert_eq!(read_all(&mut client).await.as_deref(), Ok("last words"));
    });
}

#[test]
fn the_destructors_of_a_killed_program_write_nothing() {
    struct SaysGoodbye(Stream);
    impl Drop for SaysGoodbye {
        fn drop(&mut self) {
            let _ = Pin::new(&mut self.0).poll_write(&mut Context::from_waker(Waker::noop()), b"goodbye");
        }
    }
    passes(|| async {
        let (mut client, server) = pair("wire");
        let polite = SaysGoodbye(server);
        tokio::spawn(async move {
            let _polite = polite;
            std::future::pending::<()>().await;
        });
        shutdown_requested().await;
        kill().await;
        assert_eq!(read_all(&mut client).await.as_deref(), Ok(""));
    });
}

#[test]
fn an_end_that_was_hung_up_as_by_an_exit_sees_nothing_more() {
    passes(|| async {
        let (client, mut server) = pair("wire");
        let tap = client.tap();
        assert!(tap.is_peer_open());
        tap.hang_up_peer();
        assert!(!tap.is_peer_open());
        drop(client);
        timeout(SECOND, server.read_u8()).await.expect_err("it reads no end of the stream");
        shutdown_requested().await;
    });
}

#[test]
fn each_client_has_an_address_of_its_own_and_a_listener_is_a_stream_of_them() {
    passes(|| async {
        let mut listener = Listener::new("api");
        for _ in 0..3 {
            listener.address().connect().await.unwrap();
        }
        assert_ne!(listener.accept().await.unwrap().1, listener.accept().await.unwrap().1);
        poll_fn(|cx| Pin::new(&mut listener).poll_next(cx)).await.unwrap().unwrap();
        shutdown_requested().await;
    });
}

#[test]
fn a_write_can_be_split_just_before_its_last_byte() {
    breaks(Rule::PANIC, || async {
        let (mut client, mut server) = pair("wire");
        client.write_all(b"one line\r\n").await.unwrap();
        assert_ne!(server.read(&mut [0; 64]).await.unwrap(), 9);
        shutdown_requested().await;
    });
}
