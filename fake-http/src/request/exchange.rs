//! One request and its response, as the client sees them.

use std::future::pending;

use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::TRANSFER_ENCODING;
use hyper::{Response, StatusCode, Version};

use super::Attempt;
use crate::client::Style;
use crate::connection::{self, Connection};
use crate::upload::Pause;

/// A response that has ended.
pub(super) struct Answer {
    pub(super) response: Response<Bytes>,
    pub(super) end: BodyEnd,
}

/// What marked the end of a response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BodyEnd {
    Framing,
    Trailers,
    /// The server closed the connection, which it may also do in the middle.
    Close,
}

/// How a request came to have no whole response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NoAnswer {
    NoConnection,
    Unread,
    /// An HTTP/2 server said that it had not taken it.
    Declined,
    NoResponse,
    Truncated,
    NoGrpcStatus,
    TimedOut,
}

impl Attempt {
    pub(super) async fn exchange(&self, connection: &mut Option<Connection>) -> Result<Answer, NoAnswer> {
        let timeout = async {
            match self.client.timeout {
                Some(timeout) => self.actor().step("timeout", timeout).wait().await,
                None => pending().await,
            }
        };
        let response = tokio::select! {
            biased;
            response = self.response_head(connection) => response?,
            () = timeout => return Err(NoAnswer::TimedOut),
        };
        let end = if ends_with_the_connection(&response) { BodyEnd::Close } else { BodyEnd::Framing };
        if let Some(pause) = self.pause() {
            pause.await;
        }
        let answer = self.read_body(response, end).await?;
        if answer.end == BodyEnd::Close && connection.as_ref().is_some_and(|connection| connection.tap.is_severed()) {
            return Err(NoAnswer::Truncated);
        }
        let has_status = answer.response.headers().contains_key("grpc-status");
        if self.client.is_grpc() && answer.response.status() == StatusCode::OK && !has_status {
            return Err(NoAnswer::NoGrpcStatus);
        }
        Ok(answer)
    }

    /// Whether a proxy or a connection pool may send the request again unasked (RFC 9110, 9.2.2; RFC 9113, 8.7).
    pub(super) fn may_repeat(&self, why: NoAnswer) -> bool {
        match why {
            NoAnswer::Declined => true,
            NoAnswer::NoConnection | NoAnswer::Unread => self.client.request.method().is_idempotent(),
            _ => false,
        }
    }

    async fn response_head(&self, connection: &mut Option<Connection>) -> Result<Response<Incoming>, NoAnswer> {
        let kept = self.follows.as_ref().and_then(|first| first.kept.lock().take());
        if let Some(mut kept) = kept
            && kept.is_usable_by(&self.client).await
        {
            match self.send_over(connection.insert(kept)).await {
                Err(why) if self.may_repeat(why) => *connection = None,
                response => return response,
            }
        }
        let stream = self.connect().await.ok_or(NoAnswer::NoConnection)?;
        let opened =
            Connection::open(&self.client, stream, &self.clients().spawner).await.map_err(|_| NoAnswer::Unread)?;
        self.send_over(connection.insert(opened)).await
    }

    async fn send_over(&self, connection: &mut Connection) -> Result<Response<Incoming>, NoAnswer> {
        let before = connection.tap.written();
        let reply = connection.send(&self.client, self.pause());
        self.clients().spawner.idle().await;
        // A server that has read less than this, the head at least, cannot have begun on the request.
        let opening = connection.tap.written().max(before + 1);
        reply.await.map_err(|error| match connection.tap.read_by_peer() < opening {
            _ if connection::is_declined(&error) => NoAnswer::Declined,
            true => NoAnswer::Unread,
            false => NoAnswer::NoResponse,
        })
    }

    async fn read_body(&self, response: Response<Incoming>, mut end: BodyEnd) -> Result<Answer, NoAnswer> {
        let (mut head, mut body) = response.into_parts();
        let mut kept = Vec::new();
        while let Some(frame) = body.frame().await {
            match frame.map_err(|_| NoAnswer::Truncated)?.into_data() {
                Ok(_) if self.client.style == Style::Streaming => {}
                Ok(data) => kept.extend_from_slice(&data),
                Err(frame) => {
                    head.headers.extend(frame.into_trailers().unwrap_or_default());
                    end = BodyEnd::Trailers;
                }
            }
        }
        Ok(Answer { response: Response::from_parts(head, kept.into()), end })
    }

    fn pause(&self) -> Option<Pause> {
        let Style::Slow(window) = self.client.style else { return None };
        let (clients, number) = (self.clients().clone(), self.number);
        Some(Box::pin(async move {
            let pause = clients.actor().step("pause", window).item(number);
            clients.until_exit(pause.say(|| format!("the slow client of #{number} goes on")).wait()).await;
        }))
    }
}

/// Whether it has a body with neither a length nor chunks (RFC 9112, 6.3).
fn ends_with_the_connection(response: &Response<Incoming>) -> bool {
    let codings = response.headers().get_all(TRANSFER_ENCODING).iter().next_back();
    let is_chunked = codings.is_some_and(|codings| codings.as_bytes().to_ascii_lowercase().ends_with(b"chunked"));
    response.version() < Version::HTTP_2 && response.body().size_hint().exact().is_none() && !is_chunked
}
