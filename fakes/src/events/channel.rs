//! A source as the sending side of a tokio channel.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::mpsc::{self, OwnedPermit, error::SendError};

use super::source::{Fired, Reader, Source};
use winddown_harness::Window;

type Reservation<T> = Pin<Box<dyn Future<Output = Result<OwnedPermit<T>, SendError<()>>> + Send>>;

pub(super) struct Sender<T> {
    channel: Channel<T>,
    /// Events that have fired, and wait for room.
    pub(super) backlog: VecDeque<Fired<T>>,
}

enum Channel<T> {
    Bounded(mpsc::Sender<T>, Option<Reservation<T>>),
    Unbounded(mpsc::UnboundedSender<T>),
}

/// The right to send one event.
enum Room<T> {
    Bounded(OwnedPermit<T>),
    Unbounded(mpsc::UnboundedSender<T>),
}

impl<T: Debug + Send + 'static> Source<T> {
    /// The events from now on, in a tokio channel. While it is full they wait, as a `send().await` would.
    ///
    /// # Panics
    /// If `capacity` is 0, or the source has a stream or channel that is still open.
    #[track_caller]
    pub fn channel(&self, capacity: usize) -> mpsc::Receiver<T> {
        let (sender, receiver) = mpsc::channel(capacity);
        self.read_with(Channel::Bounded(sender, None).into());
        receiver
    }

    /// As [`Source::channel`], with no limit.
    #[track_caller]
    pub fn unbounded_channel(&self) -> mpsc::UnboundedReceiver<T> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.read_with(Channel::Unbounded(sender).into());
        receiver
    }

    /// Sends what the channel has room for, and closes it after the last event of a source that has ended.
    pub(super) fn flush(&self) {
        loop {
            let mut state = self.state.lock();
            let ended = state.ended;
            let Some(Reader::Channel(sender)) = &mut state.reader else { return };
            let room = match sender.backlog.is_empty() {
                true if ended => None,
                true => return,
                false => match sender.channel.poll_room(self) {
                    Poll::Ready(room) => room,
                    Poll::Pending => return,
                },
            };
            let Some((room, mut fired)) = room.and_then(|room| Some((room, sender.backlog.pop_front()?))) else {
                sender.backlog.iter().filter(|fired| !fired.heard).for_each(|_| self.actor.count("missed"));
                let closed = state.reader.take();
                return drop((state, closed));
            };
            drop(state);
            self.actor.event("deliver").item(fired.number).record();
            self.observe(&mut fired);
            match room {
                Room::Bounded(permit) => drop(permit.send(fired.event)),
                Room::Unbounded(sender) => drop(sender.send(fired.event)),
            }
        }
    }
}

impl<T> From<Channel<T>> for Reader<T> {
    fn from(channel: Channel<T>) -> Self {
        Reader::Channel(Sender { channel, backlog: VecDeque::new() })
    }
}

impl<T> Sender<T> {
    pub(super) fn is_open(&self) -> bool {
        match &self.channel {
            Channel::Bounded(sender, _) => !sender.is_closed(),
            Channel::Unbounded(sender) => !sender.is_closed(),
        }
    }
}

impl<T: Debug + Send + 'static> Channel<T> {
    /// `None` if the receiver is closed.
    fn poll_room(&mut self, source: &Source<T>) -> Poll<Option<Room<T>>> {
        match self {
            Channel::Unbounded(sender) => Poll::Ready((!sender.is_closed()).then(|| Room::Unbounded(sender.clone()))),
            Channel::Bounded(sender, waiting) => {
                // The driver is no task, and must not spend the budget of whatever it interrupts.
                let reserve = || Box::pin(tokio::task::unconstrained(sender.clone().reserve_owned())) as Reservation<T>;
                let waker = Waker::from(Arc::new(Resume(source.clone())));
                let permit = std::task::ready!(
                    waiting.get_or_insert_with(reserve).as_mut().poll(&mut Context::from_waker(&waker))
                );
                *waiting = None;
                Poll::Ready(permit.ok().map(Room::Bounded))
            }
        }
    }
}

/// Stands in for the producer's task, which gets its turn some time after the channel has room.
struct Resume<T>(Source<T>);

impl<T: Debug + Send + 'static> Wake for Resume<T> {
    fn wake(self: Arc<Self>) {
        let source = self.0.clone();
        self.0.actor.step("resume", Window::NOW).then(move |_| source.flush());
    }
}
