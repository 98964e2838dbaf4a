//! A source as a `Stream`.

use std::fmt::{self, Debug};
use std::future::poll_fn;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_core::Stream;
use winddown_harness::fake::Site;

use super::source::{Reader, Source, shown};

impl<T: Debug + Send + 'static> Source<T> {
    /// The events from now on, as a `futures` stream. One that is never read has not been delivered.
    ///
    /// # Panics
    /// If the source has a stream or channel that is still open.
    #[track_caller]
    pub fn stream(&self) -> Events<T> {
        self.read_with(Reader::Stream(None));
        Events { source: self.clone(), opened_at: Location::caller() }
    }
}

/// The stream of a [`Source`].
pub struct Events<T> {
    source: Source<T>,
    opened_at: Site,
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
        let mut state = self.source.state.lock();
        let Some(mut fired) = state.backlog.pop_front() else {
            state.reader = Some(Reader::Stream(Some(cx.waker().clone())));
            return if state.ended { Poll::Ready(None) } else { Poll::Pending };
        };
        drop(state);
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
        let _unread = self.source.state.lock().replace_reader(None);
    }
}

impl<T> Debug for Events<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Events").field(&self.source.actor.name()).finish()
    }
}
