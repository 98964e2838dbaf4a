//! The hyper server of the entries that serve HTTP.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_harness::{Window, delay};
use winddown_http::{Listener, Request, Response, StatusCode, Stream};

/// Which connections a close ends.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Closes {
    #[default]
    EachAsItTurnsIdle,
    ThoseIdleNow,
    None,
}

/// `/health` answers at once, and any other path after some work.
#[derive(Clone, Default)]
pub(super) struct Server {
    pub(super) closes: Closes,
    /// Makes `/health` answer 503.
    pub(super) unready: CancellationToken,
}

impl Server {
    /// Serves until `stop`, then closes the listener and waits for the connections.
    pub(super) async fn serve(&self, listener: Listener, stop: impl Future) {
        let (closing, connections, mut stop) = (CancellationToken::new(), TaskTracker::new(), pin!(stop));
        loop {
            tokio::select! {
                biased;
                _ = &mut stop => break,
                Ok((stream, _)) = listener.accept() => connections.spawn(self.clone().connection(stream, closing.clone())),
            };
        }
        drop(listener);
        closing.cancel();
        connections.close();
        connections.wait().await;
    }

    async fn connection(self, stream: Stream, closing: CancellationToken) {
        let busy = AtomicBool::new(false);
        let service = service_fn(|request| self.respond(request, &busy));
        let mut connection = pin!(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        if closing.run_until_cancelled(connection.as_mut()).await.is_some() {
            return;
        }
        if self.closes == Closes::EachAsItTurnsIdle || (self.closes == Closes::ThoseIdleNow && !busy.load(Relaxed)) {
            connection.as_mut().graceful_shutdown();
        }
        let _ = connection.await;
    }

    async fn respond(&self, request: Request<Incoming>, busy: &AtomicBool) -> Result<Response<String>, Infallible> {
        let mut response = Response::default();
        if request.uri() != "/health" {
            busy.store(true, Relaxed);
            delay("handler", Window::millis(1, 1000)).await;
            busy.store(false, Relaxed);
        } else if self.unready.is_cancelled() {
            *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
        }
        Ok(response)
    }
}
