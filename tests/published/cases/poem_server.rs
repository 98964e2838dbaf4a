//! poem 1.3.55: a connection is counted only in the first poll of its task, so a signal just
//! after the accept lets the server return before the handler runs.
//! Reported as poem-web/poem#526.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use poem::http::uri::Scheme;
use poem::listener::Acceptor;
use poem::web::{LocalAddr, RemoteAddr};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};
use tokio::sync::{mpsc, oneshot};
use winddown::Rule;

use crate::verdict::judge;

struct Listener {
    backlog: mpsc::UnboundedReceiver<DuplexStream>,
    accepted: Arc<AtomicUsize>,
}

#[poem::async_trait]
impl Acceptor for Listener {
    type Io = DuplexStream;

    fn local_addr(&self) -> Vec<LocalAddr> {
        Vec::new()
    }

    async fn accept(&mut self) -> io::Result<(DuplexStream, LocalAddr, RemoteAddr, Scheme)> {
        let Some(stream) = self.backlog.recv().await else {
            return std::future::pending().await;
        };
        self.accepted.fetch_add(1, Ordering::SeqCst);
        Ok((stream, LocalAddr::default(), RemoteAddr::default(), Scheme::HTTP))
    }
}

/// One client that closes its connection, which keeps this version's other bugs out of the way.
async fn client(backlog: mpsc::UnboundedSender<DuplexStream>) -> io::Result<()> {
    winddown::delay("connect", Duration::ZERO..=Duration::from_millis(100)).await;
    let (mut ours, theirs) = tokio::io::duplex(4096);
    ours.write_all(b"GET / HTTP/1.1\r\nhost: test\r\nconnection: close\r\n\r\n").await?;
    backlog.send(theirs).map_err(|_| io::ErrorKind::ConnectionRefused)?;
    ours.read_to_end(&mut Vec::new()).await.map(drop)
}

#[test]
fn graceful_shutdown_serves_every_accepted_connection() {
    judge(Rule::PANIC, "an accepted request was not handled", || async {
        let accepted = Arc::new(AtomicUsize::new(0));
        let finished = Arc::new(AtomicUsize::new(0));
        let (connect, backlog) = mpsc::unbounded_channel();
        tokio::spawn(client(connect));

        let counter = finished.clone();
        let endpoint = poem::endpoint::make(move |_| {
            let finished = counter.clone();
            async move {
                winddown::delay("handler", Duration::ZERO..=Duration::from_millis(100)).await;
                finished.fetch_add(1, Ordering::SeqCst);
            }
        });
        let listener = Listener { backlog, accepted: accepted.clone() };
        let (stop, stopped) = oneshot::channel();
        let signal = async { stopped.await.unwrap() };
        let server = poem::Server::new_with_acceptor(listener).run_with_graceful_shutdown(endpoint, signal, None);

        winddown::run_and_stop(server, || stop.send(()).unwrap(), Duration::from_secs(30)).await.unwrap();
        assert_eq!(
            accepted.load(Ordering::SeqCst),
            finished.load(Ordering::SeqCst),
            "an accepted request was not handled"
        );
    });
}
