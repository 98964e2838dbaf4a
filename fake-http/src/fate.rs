//! What became of a request.

use hyper::Response;
use hyper::body::Bytes;

/// What became of a client's request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fate {
    /// The whole response arrived. Its trailers are among its headers.
    Answered(Box<Response<Bytes>>),
    /// The server did not read it, or said that it was unavailable.
    Refused,
    /// The server read it, and the response never came or never ended.
    CutOff,
    /// It was not sent: the program had ended, the load balancer chose another instance, or the client is silent.
    NotSent,
}

/// What a response's status says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StatusClass {
    Success,
    ClientError,
    Unavailable,
    ServerError,
}

/// Classes `response`, and gives its status in words.
pub(crate) fn classify(response: &Response<Bytes>) -> (StatusClass, impl Fn() -> String + use<>) {
    let (status, grpc) = (response.status(), response.headers().get("grpc-status").cloned());
    let class = match (grpc.as_ref().map(|code| code.as_bytes()), status.as_u16()) {
        (Some(b"14"), _) | (None, 503) => StatusClass::Unavailable,
        (Some(b"0"), _) | (None, ..400) => StatusClass::Success,
        (Some(b"3" | b"5" | b"6" | b"7" | b"8" | b"9" | b"11" | b"12" | b"16"), _) | (None, ..500) => {
            StatusClass::ClientError
        }
        // These clients never cancel or compete, so CANCELLED, DEADLINE_EXCEEDED and ABORTED are the server's doing.
        _ => StatusClass::ServerError,
    };
    (class, move || match &grpc {
        Some(code) => format!("gRPC status {}", String::from_utf8_lossy(code.as_bytes())),
        None => status.to_string(),
    })
}
