//! What a client sends, and how it behaves.

use std::time::Duration;

use hyper::body::Bytes;
use hyper::{Request, Version};
use winddown_harness::Window;

/// A request, as a [`Client`] takes it: a path to `GET`, a method and a path such as `"POST /orders"`, or a `Request`.
pub trait IntoRequest {
    /// # Panics
    /// If it is malformed.
    #[track_caller]
    fn into_request(self) -> Request<Bytes>;
}

impl IntoRequest for &str {
    fn into_request(self) -> Request<Bytes> {
        let (method, path) = self.trim().split_once(' ').unwrap_or(("GET", self.trim()));
        let request = Request::builder().method(&*method.to_ascii_uppercase()).uri(path.trim()).body(Bytes::new());
        match request {
            Ok(request) if request.uri().path().starts_with('/') => request,
            _ => panic!("winddown: {self:?} is neither a path such as \"/orders\" nor a line such as \"POST /orders\""),
        }
    }
}

impl IntoRequest for String {
    fn into_request(self) -> Request<Bytes> {
        self.as_str().into_request()
    }
}

impl<B: Into<Bytes>> IntoRequest for Request<B> {
    fn into_request(self) -> Request<Bytes> {
        self.map(Into::into)
    }
}

/// One client: a connection, a request, and a way to behave.
///
/// By default it comes at a searched moment in the next 30 s, or just after the stop request.
#[must_use = "a client does nothing until it is sent"]
#[derive(Clone, Debug)]
pub struct Client {
    pub(crate) request: Request<Bytes>,
    pub(crate) style: Style,
    pub(crate) arrives: Option<Window>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) allows_errors: bool,
    pub(crate) allows_cut_off: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    OneShot,
    KeepAlive,
    Slow(Window),
    Streaming,
    Silent,
}

impl Client {
    fn new(request: Request<Bytes>, style: Style) -> Client {
        Client { request, style, arrives: None, timeout: None, allows_errors: false, allows_cut_off: false }
    }

    /// Sends the request, reads the response and closes.
    #[track_caller]
    pub fn one_shot(request: impl IntoRequest) -> Client {
        Client::new(request.into_request(), Style::OneShot)
    }

    /// After the response, leaves its connection open and idle until the server closes it, or
    /// [`Sent::then`](crate::Sent::then) uses it again.
    #[track_caller]
    pub fn keep_alive(request: impl IntoRequest) -> Client {
        Client::new(request.into_request(), Style::KeepAlive)
    }

    /// Waits for `pause` halfway through its request's body, and again before it reads the response's.
    #[track_caller]
    pub fn slow(request: impl IntoRequest, pause: impl Into<Window>) -> Client {
        Client::new(request.into_request(), Style::Slow(pause.into()))
    }

    /// Reads a response that may have no end, such as server-sent events, and keeps none of its body.
    #[track_caller]
    pub fn streaming(request: impl IntoRequest) -> Client {
        Client::new(request.into_request(), Style::Streaming)
    }

    /// Connects and sends nothing, as a browser does ahead of need.
    pub fn silent() -> Client {
        Client::new(Request::default(), Style::Silent)
    }

    /// Makes one gRPC call to a `path` such as `/shop.Orders/Place` with an encoded `message`, and keeps its channel
    /// open. `UNAVAILABLE` is a refusal. `CANCELLED`, `UNKNOWN`, `DEADLINE_EXCEEDED`, `ABORTED`, `INTERNAL` and
    /// `DATA_LOSS` are server errors, and a call that ends with no status is cut off.
    #[cfg(feature = "http2")]
    #[track_caller]
    pub fn grpc(path: &str, message: impl AsRef<[u8]>) -> Client {
        let message = message.as_ref();
        let length = u32::try_from(message.len()).expect("winddown: a gRPC message is under 4 GiB");
        let client = Client::keep_alive(format!("POST {path}")).http2();
        let client = client.header("content-type", "application/grpc").header("te", "trailers");
        client.body([&[0][..], &length.to_be_bytes(), message].concat())
    }

    /// Speaks HTTP/2, with prior knowledge.
    #[cfg(feature = "http2")]
    pub fn http2(mut self) -> Client {
        *self.request.version_mut() = Version::HTTP_2;
        self
    }

    /// Adds a header to the request.
    ///
    /// # Panics
    /// If the name or the value is not allowed in one.
    #[track_caller]
    pub fn header(mut self, name: &str, value: &str) -> Client {
        let (Ok(key), Ok(text)) = (name.parse::<hyper::header::HeaderName>(), value.parse()) else {
            panic!("winddown: {name:?}: {value:?} is not a valid header")
        };
        self.request.headers_mut().append(key, text);
        self
    }

    /// Sets the request's body.
    pub fn body(mut self, body: impl Into<Bytes>) -> Client {
        *self.request.body_mut() = body.into();
        self
    }

    /// Sets when it comes, counted from when it is sent.
    #[track_caller]
    pub fn arrives(self, window: impl Into<Window>) -> Client {
        Client { arrives: Some(window.into()), ..self }
    }

    /// Fails the run if the request is neither refused nor beginning to be answered after this long.
    pub fn timeout(self, timeout: Duration) -> Client {
        Client { timeout: Some(timeout), ..self }
    }

    /// Takes any status for an answer.
    pub fn allow_errors(self) -> Client {
        Client { allows_errors: true, ..self }
    }

    /// Lets the request be cut off or lost, for a client that would send it again. The summary counts it.
    pub fn allow_cut_off(self) -> Client {
        Client { allows_cut_off: true, ..self }
    }

    pub(crate) fn is_grpc(&self) -> bool {
        let kind = self.request.headers().get(hyper::header::CONTENT_TYPE).map(|kind| kind.as_bytes());
        matches!(kind.and_then(|kind| kind.strip_prefix(b"application/grpc")), Some([] | [b'+' | b';', ..]))
    }

    pub(crate) fn is_http2(&self) -> bool {
        self.request.version() == Version::HTTP_2
    }
}
