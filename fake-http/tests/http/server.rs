//! A hyper server whose way of stopping each test adjusts.

use std::convert::Infallible;
use std::pin::pin;

use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_fakes::platform::Platform;
use winddown_fakes::signal::{Sig, ctrl_c};
use winddown_harness::delay;
use winddown_http::{Bytes, Listener, Request, Response};

use super::*;

/// More than a link holds.
pub const LARGE: usize = 200_000;

#[derive(Clone, Copy)]
pub struct Server {
    /// How long it serves on, unready, after the signal.
    pub lingers: Duration,
    pub drains: bool,
    pub drops_listener: bool,
    pub closes_idle: bool,
}

pub const GRACEFUL: Server = Server { lingers: Duration::ZERO, drains: true, drops_listener: true, closes_idle: true };

impl Server {
    pub async fn run(self, platform: Platform, listener: Listener) {
        platform.stop_signal(Sig::Int).run(self.main(listener)).await.returned();
    }

    async fn main(self, listener: Listener) {
        let (unready, closing, connections) = (CancellationToken::new(), CancellationToken::new(), TaskTracker::new());
        let mut stop = pin!(async {
            ctrl_c().await.unwrap();
            unready.cancel();
            tokio::time::sleep(self.lingers).await;
        });
        loop {
            let (stream, _) = tokio::select! {
                biased;
                () = &mut stop => break,
                accepted = listener.accept() => accepted.unwrap(),
            };
            let (unready, closing) = (unready.clone(), closing.clone());
            connections.spawn(async move {
                let service = service_fn(|request| handle(request, unready.is_cancelled()));
                let mut connection = pin!(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
                if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
                    connection.as_mut().graceful_shutdown();
                    let _ = connection.await;
                }
            });
        }
        let _kept = (!self.drops_listener).then_some(listener);
        if self.drains {
            if self.closes_idle {
                closing.cancel();
            }
            connections.close();
            connections.wait().await;
        }
    }
}

async fn handle(request: Request<Incoming>, unready: bool) -> Result<Response<Full<Bytes>>, Infallible> {
    let (status, body) = match request.uri().path() {
        "/ready" => (if unready { 503 } else { 200 }, Bytes::new()),
        "/broken-by-stop" => (if unready { 500 } else { 200 }, Bytes::new()),
        "/empty" => (204, Bytes::new()),
        "/echo" => (200, request.collect().await.unwrap().to_bytes()),
        "/large" => (200, vec![b'x'; LARGE].into()),
        "/work" => {
            delay("work", MS..=5 * SECOND).await;
            (200, Bytes::new())
        }
        _ => (404, Bytes::new()),
    };
    Ok(Response::builder().status(status).body(Full::new(body)).unwrap())
}
