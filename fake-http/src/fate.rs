//! What became of a request.

use std::sync::Arc;

use hyper::Response;
use hyper::body::Bytes;
use tokio::sync::SetOnce;

/// What became of a client's request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fate {
    /// The whole response arrived. Its trailers are among its headers.
    Answered(Box<Response<Bytes>>),
    /// The server did not read it, or said that it was unavailable. The client can safely try elsewhere.
    Refused,
    /// The server read it, and the response never came or never ended.
    CutOff,
    /// It was not sent: the program had ended, the load balancer chose another instance, or the client is silent.
    NotSent,
}

/// A client that has been sent.
#[derive(Clone, Debug)]
pub struct Sent(pub(crate) Arc<SetOnce<Fate>>);

impl Sent {
    /// What became of its request, if that is settled. It is once `Platform::run` has returned.
    pub fn fate(&self) -> Option<&Fate> {
        self.0.get()
    }

    /// Waits until that is settled.
    pub async fn settled(&self) -> &Fate {
        self.0.wait().await
    }
}

/// What a response's status says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Success,
    ClientError,
    Unavailable,
    ServerError,
}

/// Classes `response`, and gives its status in words.
pub(crate) fn classify(response: &Response<Bytes>) -> (Class, impl Fn() -> String + use<>) {
    let (status, grpc) = (response.status(), response.headers().get("grpc-status").cloned());
    let class = match (grpc.as_ref().map(|code| code.as_bytes()), status.as_u16()) {
        (Some(b"14"), _) | (None, 503) => Class::Unavailable,
        (Some(b"2" | b"13" | b"15"), _) | (None, 500..) => Class::ServerError,
        (Some(b"0"), _) | (None, ..400) => Class::Success,
        _ => Class::ClientError,
    };
    (class, move || match &grpc {
        Some(code) => format!("gRPC status {}", String::from_utf8_lossy(code.as_bytes())),
        None => status.to_string(),
    })
}
