use std::fmt;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use winddown_harness::Item;

use crate::fake::{Fake, Receiving, round_trip};
use crate::model::limits::MAX_WAIT;
use crate::model::{Call, Error, Message, MessageId, NewMessage, QueueId, Receipt, Receive};

/// What the program under test holds: a cheap, cloneable client of one [`Queue`](crate::Queue).
///
/// A call does nothing until its future is first polled. Dropping the future aborts the call, which may take
/// effect all the same. No future borrows the client.
#[derive(Clone)]
pub struct Client {
    pub(crate) fake: Fake,
    pub(crate) queue: QueueId,
}

impl Client {
    /// Waits up to 20 seconds for one message.
    #[track_caller]
    pub fn receive(&self) -> impl Future<Output = Result<Option<Message>, Error>> + Send + use<> {
        let messages = self.receive_with(Receive::up_to(1).wait(MAX_WAIT));
        async move { Ok(messages.await?.pop()) }
    }

    /// Receives with these options, as in `Receive::up_to(10).wait(Duration::from_secs(20))`.
    #[track_caller]
    pub fn receive_with(&self, receive: Receive) -> impl Future<Output = Result<Vec<Message>, Error>> + Send + use<> {
        let (Self { fake, queue }, site) = (self.clone(), Location::caller());
        async move { Receiving::begin(fake, queue, receive, Some(site)).await }
    }

    /// Acknowledges a message. It takes the message or its receipt.
    #[track_caller]
    pub fn delete(&self, message: impl Into<Receipt>) -> Reply<()> {
        self.call(Call::delete(self.queue, message.into()))
    }

    /// Gives a message back, so that it can be received again at once.
    #[track_caller]
    pub fn release(&self, message: impl Into<Receipt>) -> Reply<()> {
        self.change_visibility(message, Duration::ZERO)
    }

    /// Keeps a message hidden for `timeout` from now.
    #[track_caller]
    pub fn change_visibility(&self, message: impl Into<Receipt>, timeout: Duration) -> Reply<()> {
        self.call(Call::change_visibility(self.queue, message.into(), timeout))
    }

    /// Sends a body or a [`NewMessage`].
    #[track_caller]
    pub fn send(&self, message: impl Into<NewMessage>) -> Reply<MessageId> {
        self.call(Call::send(self.queue, message.into()))
    }

    /// Sends up to ten messages. Each has a result of its own.
    #[track_caller]
    pub fn send_batch(
        &self,
        messages: impl IntoIterator<Item: Into<NewMessage>>,
    ) -> Reply<Vec<Result<MessageId, Error>>> {
        self.call(Call::send_batch(self.queue, messages.into_iter().map(|message| Ok(message.into())).collect()))
    }

    /// Deletes up to ten messages. Each has a result of its own.
    #[track_caller]
    pub fn delete_batch(&self, messages: impl IntoIterator<Item: Into<Receipt>>) -> Reply<Vec<Result<(), Error>>> {
        self.call(Call::delete_batch(self.queue, messages.into_iter().map(|message| Ok(message.into())).collect()))
    }

    /// Sets the visibility of up to ten messages, and zero releases them. Each has a result of its own.
    #[track_caller]
    pub fn change_visibility_batch(
        &self,
        messages: impl IntoIterator<Item: Into<Receipt>>,
        timeout: Duration,
    ) -> Reply<Vec<Result<(), Error>>> {
        let entries = messages.into_iter().map(|message| Ok((message.into(), timeout)));
        self.call(Call::change_visibility_batch(self.queue, entries.collect()))
    }

    #[track_caller]
    fn call<T: Send + 'static>(&self, call: Call<T>) -> Reply<T> {
        Reply(Box::pin(round_trip(self.fake.clone(), call, Some(Location::caller()))))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("queue", &self.fake.state.lock().broker.name(self.queue)).finish()
    }
}

/// The future of a call. It is a named type so that it captures none of the call's arguments.
#[must_use = "a call does nothing unless it is awaited"]
pub struct Reply<T>(Pin<Box<dyn Future<Output = Result<T, Error>> + Send>>);

impl<T> Future for Reply<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll(cx)
    }
}

impl<T> fmt::Debug for Reply<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").finish_non_exhaustive()
    }
}

impl From<&Message> for Item {
    fn from(message: &Message) -> Item {
        Item::Number(message.number())
    }
}
