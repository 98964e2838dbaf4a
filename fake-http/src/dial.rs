//! One request over one connection, with hyper's own client.

use std::pin::Pin;

use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper::header::{CONNECTION, HOST, HeaderValue};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use winddown_harness::net::Stream;

use crate::Client;
use crate::client::Habit;
use crate::outside::Outside;
use crate::upload::{Pause, Upload};

pub(crate) type Reply = Pin<Box<dyn Future<Output = hyper::Result<Response<Incoming>>> + Send>>;

/// Keeps the connection open.
pub(crate) type Channel = Box<dyn Send>;

pub(crate) async fn send(
    client: &Client,
    stream: Stream,
    pause: Option<Pause>,
    outside: &Outside,
) -> hyper::Result<(Reply, Channel)> {
    let mut request = client.request.clone().map(|body| Upload::new(body, pause));
    if client.is_http2() {
        return send_http2(request, stream, outside).await;
    }
    request.headers_mut().entry(HOST).or_insert(HeaderValue::from_static("localhost"));
    if client.habit != Habit::KeepAlive {
        request.headers_mut().entry(CONNECTION).or_insert(HeaderValue::from_static("close"));
    }
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    outside.spawn(connection);
    Ok((Box::pin(sender.send_request(request)), Box::new(sender)))
}

#[cfg(feature = "http2")]
async fn send_http2(
    mut request: Request<Upload>,
    stream: Stream,
    outside: &Outside,
) -> hyper::Result<(Reply, Channel)> {
    if request.uri().scheme().is_none() {
        *request.uri_mut() = format!("http://localhost{}", request.uri()).parse().expect("a path follows a host");
    }
    let (mut sender, connection) = hyper::client::conn::http2::handshake(outside.clone(), TokioIo::new(stream)).await?;
    outside.spawn(connection);
    Ok((Box::pin(sender.send_request(request)), Box::new(sender)))
}

#[cfg(not(feature = "http2"))]
async fn send_http2(_: Request<Upload>, _: Stream, _: &Outside) -> hyper::Result<(Reply, Channel)> {
    panic!("winddown: an HTTP/2 request needs the `http2` feature")
}

/// Whether an HTTP/2 server has said that it did not take the request.
#[cfg(feature = "http2")]
pub(crate) fn is_disowned(error: &hyper::Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<h2::Error>());
    cause.is_some_and(|cause| match cause.reason() {
        Some(h2::Reason::NO_ERROR) => cause.is_go_away(),
        reason => reason == Some(h2::Reason::REFUSED_STREAM),
    })
}

#[cfg(not(feature = "http2"))]
pub(crate) fn is_disowned(_: &hyper::Error) -> bool {
    false
}
