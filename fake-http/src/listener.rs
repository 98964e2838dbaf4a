//! The program's side.

use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use winddown_fakes::net::{self, Address, Link};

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
        self.socket.accept().await.map(|(stream, peer)| (Stream(stream), peer))
    }
}

impl futures_core::Stream for Listener {
    type Item = io::Result<Stream>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.socket.poll_accept(cx).map(|accepted| Some(accepted.map(|(stream, _)| Stream(stream))))
    }
}

/// An accepted connection: a [`net::Stream`] that the frameworks can take.
#[derive(Debug)]
pub struct Stream(net::Stream);

impl AsyncRead for Stream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write_vectored(cx, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.0.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}
