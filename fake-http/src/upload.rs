//! A request's body, which may pause halfway.

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame, SizeHint};

pub(crate) type Pause = Pin<Box<dyn Future<Output = ()> + Send>>;

pub(crate) struct Upload {
    first: Bytes,
    pause: Option<Pause>,
    rest: Bytes,
}

impl Upload {
    pub(crate) fn new(mut body: Bytes, pause: Option<Pause>) -> Upload {
        let rest = body.split_off(if pause.is_some() { body.len() / 2 } else { body.len() });
        Upload { first: body, pause: pause.filter(|_| !rest.is_empty()), rest }
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        if self.first.is_empty() {
            if let Some(pause) = &mut self.pause {
                ready!(pause.as_mut().poll(cx));
            }
            self.pause = None;
            self.first = std::mem::take(&mut self.rest);
        }
        let part = std::mem::take(&mut self.first);
        Poll::Ready((!part.is_empty()).then(|| Ok(Frame::data(part))))
    }

    fn is_end_stream(&self) -> bool {
        self.first.is_empty() && self.rest.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact((self.first.len() + self.rest.len()) as u64)
    }
}
