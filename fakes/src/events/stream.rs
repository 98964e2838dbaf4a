//! A source as a `Stream`.

use std::collections::VecDeque;
use std::fmt::{self, Debug};
use std::future::{Future, poll_fn};
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use futures_core::Stream;

use super::source::{Fired, Reader, Source, shown};
use winddown_harness::fake::{Shared, Site};

impl<T: Debug + Send + 'static> Source<T> {
    /// The events from now on, as a `futures` stream. One that is never read has not been delivered.
    ///
    /// # Panics
    /// If the source has a stream or channel that is still open.
    #[track_caller]
    pub fn stream(&self) -> Events<T> {
        let buffer = Shared::new(Buffer { fired: VecDeque::new(), waker: None, ended: false, is_read: true });
        self.read_with(Reader::Stream(buffer.clone()));
        Events { source: self.clone(), buffer, opened_at: Location::caller() }
    }
}

/// The stream of a [`Source`].
pub struct Events<T> {
    source: Source<T>,
    buffer: Shared<Buffer<T>>,
    opened_at: Site,
}

pub(super) struct Buffer<T> {
    fired: VecDeque<Fired<T>>,
    waker: Option<Waker>,
    ended: bool,
    pub(super) is_read: bool,
}

impl<T> Buffer<T> {
    pub(super) fn push(&mut self, fired: Fired<T>) {
        self.fired.push_back(fired);
        self.wake();
    }

    pub(super) fn end(&mut self) {
        self.ended = true;
        self.wake();
    }

    fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

impl<T: Debug + Send + 'static> Events<T> {
    /// The next event, or `None` at the end. Dropping the future loses nothing.
    #[track_caller]
    pub fn recv(&mut self) -> impl Future<Output = Option<T>> + Send {
        let site = Location::caller();
        poll_fn(move |cx| self.poll_at(site, cx))
    }

    fn poll_at(&mut self, site: Site, cx: &mut Context<'_>) -> Poll<Option<T>> {
        let actor = &self.source.actor;
        let mut buffer = self.buffer.lock();
        let Some(mut fired) = buffer.fired.pop_front() else {
            buffer.waker = Some(cx.waker().clone());
            return if buffer.ended { Poll::Ready(None) } else { Poll::Pending };
        };
        drop(buffer);
        let text = || format!("takes {} from {}", shown(&fired.event), actor.name());
        actor.event("deliver").item(fired.number).at(site).say(text);
        self.source.observe(&mut fired);
        Poll::Ready(Some(fired.event))
    }
}

impl<T: Debug + Send + 'static> Stream for Events<T> {
    type Item = T;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        let site = self.opened_at;
        self.get_mut().poll_at(site, cx)
    }
}

impl<T> Drop for Events<T> {
    fn drop(&mut self) {
        let mut buffer = self.buffer.lock();
        buffer.is_read = false;
        let unread = (std::mem::take(&mut buffer.fired), buffer.waker.take());
        drop((buffer, unread));
    }
}

impl<T> Debug for Events<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Events").field(&self.source.actor.name()).finish()
    }
}
