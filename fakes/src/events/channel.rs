//! A source as the sending side of a tokio channel.

use std::fmt::Debug;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::mpsc::{self, OwnedPermit, error::SendError};
use winddown_harness::Window;

use super::source::{Reader, Source, SourceState};

type Reservation<T> = Pin<Box<dyn Future<Output = Result<OwnedPermit<T>, SendError<()>>> + Send>>;

pub(super) enum Sender<T> {
    Bounded(mpsc::Sender<T>, Option<Reservation<T>>),
    Unbounded(mpsc::UnboundedSender<T>),
}

/// The right to send one event.
type Permit<T> = Box<dyn FnOnce(T)>;

impl<T: Debug + Send + 'static> Source<T> {
    /// The events from now on, in a tokio channel. While it is full they wait, as a `send().await` would.
    ///
    /// # Panics
    /// If `capacity` is 0, or the source has a stream or channel that is still open.
    #[track_caller]
    pub fn channel(&self, capacity: usize) -> mpsc::Receiver<T> {
        let (sender, receiver) = mpsc::channel(capacity);
        self.read_with(Reader::Channel(Sender::Bounded(sender, None)));
        receiver
    }

    /// As [`Source::channel`], with no limit.
    #[track_caller]
    pub fn unbounded_channel(&self) -> mpsc::UnboundedReceiver<T> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.read_with(Reader::Channel(Sender::Unbounded(sender)));
        receiver
    }

    /// Sends what the channel has room for, and closes it after the last event of a source that has ended.
    pub(super) fn send_backlog(&self) {
        loop {
            let mut state = self.state.lock();
            let SourceState { reader: Some(Reader::Channel(sender)), backlog, ended, .. } = &mut *state else { return };
            let permit = match backlog.is_empty() {
                true if *ended => Poll::Ready(None),
                true => Poll::Pending,
                false => sender.poll_reserve(self),
            };
            let Poll::Ready(permit) = permit else { return };
            let Some((send, mut fired)) = permit.and_then(|permit| Some((permit, backlog.pop_front()?))) else {
                backlog.iter().filter(|fired| !fired.is_delivered).for_each(|_| self.actor.count("missed"));
                let closed = state.replace_reader(None);
                return drop((state, closed));
            };
            drop(state);
            self.actor.event("deliver").item(fired.number).record();
            self.observe(&mut fired);
            send(fired.event);
        }
    }
}

impl<T> Sender<T> {
    pub(super) fn is_closed(&self) -> bool {
        match self {
            Sender::Bounded(sender, _) => sender.is_closed(),
            Sender::Unbounded(sender) => sender.is_closed(),
        }
    }
}

impl<T: Debug + Send + 'static> Sender<T> {
    /// `None` if the receiver is closed.
    fn poll_reserve(&mut self, source: &Source<T>) -> Poll<Option<Permit<T>>> {
        match self {
            Sender::Unbounded(sender) => {
                let open = Some(sender.clone()).filter(|sender| !sender.is_closed());
                Poll::Ready(open.map(|sender| Box::new(move |event| drop(sender.send(event))) as Permit<T>))
            }
            Sender::Bounded(sender, waiting) => {
                // The driver is no task, and must not spend the budget of whatever it interrupts.
                let reserve = || Box::pin(tokio::task::unconstrained(sender.clone().reserve_owned())) as Reservation<T>;
                let waker = Waker::from(Arc::new(Resume(source.clone())));
                let permit = std::task::ready!(
                    waiting.get_or_insert_with(reserve).as_mut().poll(&mut Context::from_waker(&waker))
                );
                *waiting = None;
                Poll::Ready(permit.ok().map(|permit| Box::new(|event| drop(permit.send(event))) as Permit<T>))
            }
        }
    }
}

/// Stands in for the producer's task, which gets its turn some time after the channel has room.
struct Resume<T>(Source<T>);

impl<T: Debug + Send + 'static> Wake for Resume<T> {
    fn wake(self: Arc<Self>) {
        let source = self.0.clone();
        self.0.actor.step("resume", Window::NOW).then(move |_| source.send_backlog());
    }
}
