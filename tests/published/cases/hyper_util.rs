//! hyper-util 0.1.3: `graceful_shutdown` is forgotten while an auto connection waits for its
//! first bytes, so a keep-alive client then holds the server open.
//! Reported as hyperium/hyper#3576.

mod verdict;

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::time::Duration;

use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use winddown::Rule;

use crate::verdict::judge;

async fn keep_alive_client(mut stream: DuplexStream) -> io::Result<()> {
    winddown::delay("request", Duration::ZERO..=Duration::from_millis(100)).await;
    stream.write_all(b"GET / HTTP/1.1\r\nhost: test\r\n\r\n").await?;
    stream.read_to_end(&mut Vec::new()).await.map(drop)
}

#[test]
fn graceful_shutdown_ends_the_connection_at_any_moment() {
    judge(Rule::OVERRUN, "30s", || async {
        let (client, server) = tokio::io::duplex(4096);
        tokio::spawn(keep_alive_client(client));

        let service =
            hyper::service::service_fn(|_| async { Ok::<_, Infallible>(hyper::Response::new(String::new())) });
        let builder = auto::Builder::new(TokioExecutor::new());
        let mut connection = pin!(builder.serve_connection(TokioIo::new(server), service));
        tokio::select! {
            ended = connection.as_mut() => panic!("the connection ended by itself: {ended:?}"),
            () = winddown::shutdown_requested() => connection.as_mut().graceful_shutdown(),
        }

        if let Err(error) = winddown::stops_within(Duration::from_secs(30), connection).await {
            // How the fixed version ends a connection that has sent nothing.
            let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
            assert_eq!(kind, Some(io::ErrorKind::Interrupted), "{error}");
        }
    });
}
