//! The program's side.

use std::io::{self};
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};

use winddown_fakes::net::{self, Address, Link, Stream};

use crate::{Balancer, Clients};

/// Stands in for a `TcpListener`.
///
/// Give it to `axum::serve` (feature `axum`) or to tonic's `serve_with_incoming_shutdown` (feature `tonic`), or call
/// [`Listener::accept`] for hyper. Take its [`clients`](Listener::clients) or [`balancer`](Listener::balancer) first.
#[derive(Debug)]
pub struct Listener {
    socket: net::Listener,
    clients: Clients,
}

impl Listener {
    /// A listener that is bound already.
    #[track_caller]
    pub fn new(name: &str) -> Listener {
        Listener::with_link(name, Link::new())
    }

    /// The same, for connections over `link`.
    #[track_caller]
    pub fn with_link(name: &str, link: Link) -> Listener {
        let socket = net::Listener::with_link(name, link);
        Listener { clients: Clients::new(socket.address()), socket }
    }

    /// Sends clients straight to this listener. They may be refused.
    pub fn clients(&self) -> Clients {
        self.clients.clone()
    }

    /// Puts a load balancer in front. The run fails if the server refuses traffic while that still routes to it.
    pub fn balancer(&self) -> Balancer {
        Balancer::new(self.clients())
    }

    /// For a client of your own, whose requests are not accounted for.
    pub fn address(&self) -> Address {
        self.socket.address()
    }

    /// A loopback address, for a program that logs it. Nothing real listens there.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Waits for a connection. Cancelling this loses none.
    pub async fn accept(&self) -> io::Result<(Stream, SocketAddr)> {
        self.socket.accept().await
    }
}

impl futures_core::Stream for Listener {
    type Item = io::Result<Stream>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        Pin::new(&mut self.socket).poll_next(cx)
    }
}

#[cfg(feature = "axum")]
impl axum::serve::Listener for Listener {
    type Io = Stream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Stream, SocketAddr) {
        self.socket.accept().await.expect("an in-memory accept never fails")
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}
