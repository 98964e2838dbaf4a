//! A hyper server under winddown's clients, beside the same server and hyper's client on `tokio::io::duplex`.

use std::time::Duration;

use bench_protocol::interfaces::Timing;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::task::JoinSet;
use winddown::Window;
use winddown::http::{Client, Listener};

use crate::measure::{finish, search};

/// As much as winddown's network holds.
const BUFFER: usize = 64 << 10;

async fn echo(stream: impl AsyncRead + AsyncWrite + Unpin) {
    let answer = hyper::service::service_fn(|request: Request<Incoming>| async {
        let body = request.collect().await?.to_bytes();
        tokio::time::sleep(Duration::from_millis(30)).await;
        hyper::Result::Ok(Response::new(Full::new(body)))
    });
    hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), answer).await.unwrap();
}

async fn on_fake(clients: usize, body: Bytes) {
    let listener = Listener::new("api");
    for _ in 0..clients {
        listener.clients().send(Client::one_shot("POST /echo").body(body.clone()).arrives(Window::millis(0, 1000)));
    }
    finish(async move {
        let mut connections = JoinSet::new();
        for _ in 0..clients {
            connections.spawn(echo(listener.accept().await.unwrap().0));
        }
        connections.join_all().await;
    })
    .await;
}

async fn on_duplex(clients: usize, body: Bytes) {
    let exchange = |body: Bytes| async move {
        let (near, far) = tokio::io::duplex(BUFFER);
        let server = tokio::spawn(echo(far));
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(near)).await.unwrap();
        tokio::spawn(connection);
        let request = Request::post("/echo").header("host", "api").body(Full::new(body)).unwrap();
        sender.send_request(request).await.unwrap().collect().await.unwrap();
        drop(sender);
        server.await.unwrap();
    };
    (0..clients).map(|_| exchange(body.clone())).collect::<JoinSet<()>>().join_all().await;
}

pub fn serve(clients: usize, bytes: usize) -> Timing {
    let body = Bytes::from(vec![b'x'; bytes]);
    let same = body.clone();
    search(move || on_fake(clients, same.clone()), || on_duplex(clients, body.clone()))
}
