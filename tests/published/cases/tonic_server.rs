//! tonic 0.14.6: the listener stays open during the drain, so a late client is neither served
//! nor refused.
//! Reported as grpc/grpc-rust#2824.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use tokio::io::DuplexStream;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::body::Body;
use winddown::Rule;

use crate::verdict::judge;

/// Shorter than a slow call, so that the drain can outlast it.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const SLOWEST_CALL: Duration = Duration::from_secs(5);

type Backlog = mpsc::UnboundedSender<io::Result<DuplexStream>>;

/// Makes one call. An error is a refusal, which a client can retry elsewhere.
async fn client(backlog: Backlog) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let (ours, theirs) = tokio::io::duplex(16 * 1024);
    backlog.send(Ok(theirs))?;
    let (mut calls, mut connection) = h2::client::handshake(ours).await?;
    let mut pings = connection.ping_pong().unwrap();
    tokio::spawn(connection);

    let pong = tokio::time::timeout(CONNECT_TIMEOUT, pings.ping(h2::Ping::opaque())).await;
    pong.expect("a client was neither served nor refused")?;
    let request = http::Request::post("http://test/Work/Run").body(())?;
    calls.send_request(request, true)?.0.await?;
    Ok(())
}

#[test]
fn a_client_that_connects_during_the_drain_is_served_or_refused() {
    judge(Rule::PANIC, "a client was neither served nor refused", || async {
        let (backlog, incoming) = mpsc::unbounded_channel();
        tokio::spawn(client(backlog.clone()));
        let second = backlog.clone();
        tokio::spawn(async {
            winddown::delay("connect", Duration::ZERO..=SLOWEST_CALL).await;
            client(second).await
        });

        let service = tower::service_fn(|_| async {
            winddown::delay("call", Duration::ZERO..=SLOWEST_CALL).await;
            Ok::<_, Infallible>(http::Response::new(Body::empty()))
        });
        let (stop, stopped) = oneshot::channel();
        let server = tonic::transport::Server::builder().serve_with_incoming_shutdown(
            service,
            UnboundedReceiverStream::new(incoming),
            async { stopped.await.unwrap() },
        );
        winddown::run_and_stop(server, || stop.send(()).unwrap(), Duration::from_secs(30)).await.unwrap();
    });
}
