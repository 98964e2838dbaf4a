//! One request and its response, as the client sees them.

use std::future::pending;

use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::TRANSFER_ENCODING;
use hyper::{Response, StatusCode, Version};

use crate::client::Habit;
use crate::dial::{self, Channel};
use crate::upload::Pause;
use crate::visit::Visit;

/// A response that has ended.
pub(crate) struct Answer {
    pub(crate) response: Response<Bytes>,
    pub(crate) end: End,
}

/// What marked the end of a response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Framing,
    Trailers,
    /// The server closed the connection, which it may also do in the middle.
    Close,
}

/// How a request came to have no whole response.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    NoConnection,
    Unread,
    /// An HTTP/2 server said that it had not taken it.
    Disowned,
    NoResponse,
    Truncated,
    NoGrpcStatus,
    TimedOut,
}

impl Visit {
    pub(crate) async fn exchange(&self, channel: &mut Option<Channel>) -> Result<Answer, Loss> {
        let timeout = async {
            match self.client.timeout {
                Some(timeout) => self.actor().step("timeout", timeout).wait().await,
                None => pending().await,
            }
        };
        let response = tokio::select! {
            biased;
            response = self.response_head(channel) => response?,
            () = timeout => return Err(Loss::TimedOut),
        };
        let end = if ends_with_the_connection(&response) { End::Close } else { End::Framing };
        if let Some(pause) = self.pause() {
            pause.await;
        }
        let answer = self.read_body(response, end).await?;
        if answer.end == End::Close && channel.as_ref().is_some_and(|channel| channel.tap.is_severed()) {
            return Err(Loss::Truncated);
        }
        let has_status = answer.response.headers().contains_key("grpc-status");
        if self.client.is_grpc() && answer.response.status() == StatusCode::OK && !has_status {
            return Err(Loss::NoGrpcStatus);
        }
        Ok(answer)
    }

    /// Whether a proxy or a connection pool may send the request again unasked (RFC 9110, 9.2.2; RFC 9113, 8.7).
    pub(crate) fn may_repeat(&self, loss: Loss) -> bool {
        match loss {
            Loss::Disowned => true,
            Loss::NoConnection | Loss::Unread => self.client.request.method().is_idempotent(),
            _ => false,
        }
    }

    async fn response_head(&self, channel: &mut Option<Channel>) -> Result<Response<Incoming>, Loss> {
        let kept = self.follows.as_ref().and_then(|first| first.kept.lock().take());
        if let Some(mut kept) = kept
            && kept.suits(&self.client).await
        {
            match self.send_over(channel.insert(kept)).await {
                Err(loss) if self.may_repeat(loss) => *channel = None,
                response => return response,
            }
        }
        let stream = self.connect().await.ok_or(Loss::NoConnection)?;
        let opened = Channel::open(&self.client, stream, &self.clients().outside).await.map_err(|_| Loss::Unread)?;
        self.send_over(channel.insert(opened)).await
    }

    async fn send_over(&self, channel: &mut Channel) -> Result<Response<Incoming>, Loss> {
        let before = channel.tap.written();
        let reply = channel.send(&self.client, self.pause());
        self.clients().outside.idle().await;
        // A server that has read less than this, the head at least, cannot have begun on the request.
        let opening = channel.tap.written().max(before + 1);
        reply.await.map_err(|error| match channel.tap.read_by_peer() < opening {
            _ if dial::is_disowned(&error) => Loss::Disowned,
            true => Loss::Unread,
            false => Loss::NoResponse,
        })
    }

    async fn read_body(&self, response: Response<Incoming>, mut end: End) -> Result<Answer, Loss> {
        let (mut head, mut body) = response.into_parts();
        let mut kept = Vec::new();
        while let Some(frame) = body.frame().await {
            match frame.map_err(|_| Loss::Truncated)?.into_data() {
                Ok(_) if self.client.habit == Habit::Streaming => {}
                Ok(data) => kept.extend_from_slice(&data),
                Err(frame) => {
                    head.headers.extend(frame.into_trailers().unwrap_or_default());
                    end = End::Trailers;
                }
            }
        }
        Ok(Answer { response: Response::from_parts(head, kept.into()), end })
    }

    fn pause(&self) -> Option<Pause> {
        let Habit::Slow(window) = self.client.habit else { return None };
        let (clients, number) = (self.clients().clone(), self.number);
        Some(Box::pin(async move {
            let pause = clients.actor().step("pause", window).item(number);
            clients.before_the_end(pause.say(|| format!("the slow client of #{number} goes on")).wait()).await;
        }))
    }
}

/// Whether it has a body with neither a length nor chunks (RFC 9112, 6.3).
fn ends_with_the_connection(response: &Response<Incoming>) -> bool {
    let codings = response.headers().get_all(TRANSFER_ENCODING).iter().next_back();
    let is_chunked = codings.is_some_and(|codings| codings.as_bytes().to_ascii_lowercase().ends_with(b"chunked"));
    response.version() < Version::HTTP_2 && response.body().size_hint().exact().is_none() && !is_chunked
}
