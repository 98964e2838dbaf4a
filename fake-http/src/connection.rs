//! A connection, with hyper's own client.

use std::pin::Pin;

use hyper::Response;
use hyper::body::Incoming;
use hyper::client::conn::http1;
#[cfg(feature = "http2")]
use hyper::client::conn::http2;
use hyper::header::{CONNECTION, HOST, HeaderValue};
use hyper_util::rt::TokioIo;
use winddown_fakes::net::{Stream, Tap};

use crate::Client;
use crate::client::Style;
use crate::executor::Spawner;
use crate::upload::{Pause, Upload};

pub(crate) type Reply = Pin<Box<dyn Future<Output = hyper::Result<Response<Incoming>>> + Send>>;

/// Keeps the connection open.
#[derive(Debug)]
pub(crate) struct Connection {
    sender: Sender,
    pub(crate) tap: Tap,
}

#[derive(Debug)]
enum Sender {
    Http1(http1::SendRequest<Upload>),
    #[cfg(feature = "http2")]
    Http2(http2::SendRequest<Upload>),
}

impl Connection {
    pub(crate) async fn open(client: &Client, stream: Stream, spawner: &Spawner) -> hyper::Result<Connection> {
        let (tap, stream) = (stream.tap(), TokioIo::new(stream));
        #[cfg(feature = "http2")]
        if client.is_http2() {
            let (sender, connection) = http2::handshake(spawner.clone(), stream).await?;
            spawner.spawn(connection);
            return Ok(Connection { sender: Sender::Http2(sender), tap });
        }
        assert!(!client.is_http2(), "winddown: an HTTP/2 request needs the `http2` feature");
        let (sender, connection) = http1::handshake(stream).await?;
        spawner.spawn(connection);
        Ok(Connection { sender: Sender::Http1(sender), tap })
    }

    /// Whether `client` can use it, as far as this end knows.
    pub(crate) async fn is_usable_by(&mut self, client: &Client) -> bool {
        match &mut self.sender {
            Sender::Http1(sender) => !client.is_http2() && sender.ready().await.is_ok(),
            #[cfg(feature = "http2")]
            Sender::Http2(sender) => client.is_http2() && sender.ready().await.is_ok(),
        }
    }

    pub(crate) fn send(&mut self, client: &Client, pause: Option<Pause>) -> Reply {
        let mut request = client.request.clone().map(|body| Upload::new(body, pause));
        match &mut self.sender {
            Sender::Http1(sender) => {
                request.headers_mut().entry(HOST).or_insert(HeaderValue::from_static("localhost"));
                if client.style != Style::KeepAlive {
                    request.headers_mut().entry(CONNECTION).or_insert(HeaderValue::from_static("close"));
                }
                Box::pin(sender.send_request(request))
            }
            #[cfg(feature = "http2")]
            Sender::Http2(sender) => {
                if request.uri().scheme().is_none() {
                    let uri = format!("http://localhost{}", request.uri());
                    *request.uri_mut() = uri.parse().expect("a path follows a host");
                }
                Box::pin(sender.send_request(request))
            }
        }
    }
}

/// Whether an HTTP/2 server has said that it did not take the request.
#[cfg(feature = "http2")]
pub(crate) fn is_declined(error: &hyper::Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<h2::Error>());
    // h2 gives the server's GOAWAY, whatever its reason, only to the streams above the last one that it names.
    cause.is_some_and(|cause| {
        cause.is_remote() && (cause.is_go_away() || cause.reason() == Some(h2::Reason::REFUSED_STREAM))
    })
}

#[cfg(not(feature = "http2"))]
pub(crate) fn is_declined(_: &hyper::Error) -> bool {
    false
}
