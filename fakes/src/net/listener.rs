//! A listening socket, and the address that clients dial.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use winddown_harness::fake::{Actor, Shared, World};

use super::connection::{Connection, Origin, Side, Visibility};
use super::{Link, Stream};
use crate::wakers;

const LOCAL: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 80);
const FIRST_CLIENT_PORT: u16 = 49152;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum PortStatus {
    #[default]
    Closed,
    /// Connections queue up, and nobody has asked for one yet.
    Bound,
    Accepting,
}

#[derive(Debug, Default)]
struct Port {
    status: PortStatus,
    backlog: VecDeque<Stream>,
    connects: u64,
    accepted: u16,
    acceptors: Vec<Waker>,
    watchers: Vec<Waker>,
}

/// Stands in for a `TcpListener`. It is also a `Stream` of connections.
///
/// Connections queue up until they are accepted. Dropping it resets those, and refuses later ones.
#[derive(Debug)]
pub struct Listener(Address);

impl Listener {
    /// A listener that is bound already, with the default [`Link`].
    #[track_caller]
    pub fn new(name: &str) -> Listener {
        Listener::with_link(name, Link::new())
    }

    /// The same, for connections over `link`.
    #[track_caller]
    pub fn with_link(name: &str, link: Link) -> Listener {
        let port = Shared::new(Port { status: PortStatus::Bound, ..Port::default() });
        Listener(Address { actor: World::current().actor(name), link, port, visibility: Visibility::Narrated })
    }

    /// What clients connect to.
    pub fn address(&self) -> Address {
        self.0.clone()
    }

    /// A loopback address, for a program that logs it. Nothing real listens there.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        Ok(LOCAL)
    }

    /// Waits for a connection. Cancelling this loses none.
    pub async fn accept(&self) -> io::Result<(Stream, SocketAddr)> {
        poll_fn(|cx| self.poll_accept(cx)).await
    }

    /// [`Listener::accept`] for a hand-written future.
    pub fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(Stream, SocketAddr)>> {
        self.0.set_status(PortStatus::Accepting);
        let mut port = self.0.port.lock();
        let Some(stream) = port.backlog.pop_front() else {
            wakers::register(&mut port.acceptors, cx.waker());
            return Poll::Pending;
        };
        port.accepted = (port.accepted + 1) % (u16::MAX - FIRST_CLIENT_PORT);
        self.0.say("accept", stream.connection.origin, "hands the program");
        Poll::Ready(Ok((stream, SocketAddr::new(LOCAL.ip(), FIRST_CLIENT_PORT + port.accepted))))
    }
}

impl futures_core::Stream for Listener {
    type Item = io::Result<Stream>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.poll_accept(cx).map(|accepted| Some(accepted.map(|(stream, _)| stream)))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.actor.event("close").say(|| "stops listening".into());
        let backlog = std::mem::take(&mut self.0.port.lock().backlog);
        for stream in backlog {
            stream.connection.pipes.lock()[Side::Server as usize].reset.send();
        }
        self.0.set_status(PortStatus::Closed);
    }
}

/// Where a [`Listener`] listens. It outlives the listener, as a port does.
#[derive(Clone, Debug)]
pub struct Address {
    actor: Actor,
    link: Link,
    port: Shared<Port>,
    visibility: Visibility,
}

impl Address {
    /// Connects, which takes the link's latency, or fails with `ConnectionRefused`.
    pub fn connect(&self) -> impl Future<Output = io::Result<Stream>> + Send + use<> {
        let address = self.clone();
        async move {
            let mut step = address.actor.step("connect", address.link.latency);
            let number = (address.visibility != Visibility::Background).then(|| {
                let mut port = address.port.lock();
                port.connects += 1;
                port.connects
            });
            if let Some(number) = number {
                step = step.item(number);
            }
            step.wait().await;
            address.enqueue(Origin { number, visibility: address.visibility })
        }
    }

    /// Listens here again, for a successor. Fails with `AddrInUse` while the last listener lives.
    pub fn bind(&self) -> io::Result<Listener> {
        if self.is_listening() {
            return Err(ErrorKind::AddrInUse.into());
        }
        self.set_status(PortStatus::Bound);
        Ok(Listener(self.clone()))
    }

    /// Whether a connection would be queued now, rather than refused.
    pub fn is_listening(&self) -> bool {
        self.port.lock().status != PortStatus::Closed
    }

    /// Resolves once the program has asked the listener for a connection.
    pub async fn accepting(&self) {
        self.reaches(PortStatus::Accepting).await;
    }

    /// Resolves once the listener is dropped.
    pub async fn closed(&self) {
        self.reaches(PortStatus::Closed).await;
    }

    /// The listener's lane in the story.
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    /// The same address, for a fake that tells its own story: its connections stay out of the timeline.
    #[must_use]
    pub fn unnarrated(self) -> Address {
        Address { visibility: self.visibility.max(Visibility::Unnarrated), ..self }
    }

    /// The same address, for traffic that never ends, such as health probes. Its connections stay out of the
    /// timeline, arrive whole, and do not keep a baseline run going.
    #[must_use]
    pub fn background(self) -> Address {
        Address { visibility: Visibility::Background, link: self.link.whole_writes(), ..self }
    }

    fn enqueue(&self, origin: Origin) -> io::Result<Stream> {
        if !self.is_listening() {
            self.say("refuse", origin, "refuses");
            return Err(ErrorKind::ConnectionRefused.into());
        }
        let (client, server) = Connection::open(self.actor.clone(), self.link, origin);
        let mut port = self.port.lock();
        port.backlog.push_back(server);
        let acceptors = std::mem::take(&mut port.acceptors);
        drop(port);
        acceptors.into_iter().for_each(Waker::wake);
        Ok(client)
    }

    fn say(&self, event: &'static str, origin: Origin, verb: &str) {
        let event = self.actor.event(event);
        match origin.number {
            Some(number) if origin.visibility == Visibility::Narrated => {
                event.item(number).say(|| format!("{verb} connection #{number}"))
            }
            Some(number) => event.item(number).record(),
            None => event.record(),
        }
    }

    fn set_status(&self, status: PortStatus) {
        let mut port = self.port.lock();
        if std::mem::replace(&mut port.status, status) != status {
            let watchers = std::mem::take(&mut port.watchers);
            drop(port);
            watchers.into_iter().for_each(Waker::wake);
        }
    }

    fn reaches(&self, status: PortStatus) -> impl Future<Output = ()> {
        poll_fn(move |cx| {
            let mut port = self.port.lock();
            if port.status == status {
                return Poll::Ready(());
            }
            wakers::register(&mut port.watchers, cx.waker());
            Poll::Pending
        })
    }
}
