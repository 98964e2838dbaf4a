//! One end of a connection.

use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::connection::{Connection, Side};
use super::pipe::Control;
use super::{Link, Tap};

/// Two connected streams, the client's and the server's: `tokio::io::duplex` under the control of the search.
#[track_caller]
pub fn pair(name: &str) -> (Stream, Stream) {
    Link::new().pair(name)
}

/// Stands in for a `TcpStream`.
///
/// `shutdown` closes the writing half alone. Dropping it closes both, and resets the connection if input is unread.
/// The first write to a closed peer succeeds; once the reset has come back, writes fail with `BrokenPipe`.
#[derive(Debug)]
pub struct Stream {
    pub(super) connection: Connection,
    pub(super) side: Side,
}

impl Stream {
    /// A view of the connection that outlives this stream.
    pub fn tap(&self) -> Tap {
        Tap { connection: self.connection.clone(), side: self.side }
    }
}

impl AsyncRead for Stream {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let mut pipes = self.connection.pipes.lock();
        let incoming = &mut pipes[self.side.other() as usize];
        if incoming.arrived > 0 {
            incoming.take(buffer.remaining(), |bytes| buffer.put_slice(bytes));
            let writer = incoming.writer.take();
            drop(pipes);
            if let Some(writer) = writer {
                writer.wake();
            }
            return Poll::Ready(Ok(()));
        }
        match (incoming.end, incoming.reset) {
            _ if incoming.reader_closed => Poll::Pending,
            (Control::Arrived, _) => Poll::Ready(Ok(())),
            (_, Control::Arrived) => Poll::Ready(Err(ErrorKind::ConnectionReset.into())),
            _ => {
                incoming.reader = Some(cx.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl AsyncWrite for Stream {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let mut pipes = self.connection.pipes.lock();
        let [outgoing, incoming] = self.side.pipes(&mut pipes);
        if incoming.reader_closed || !self.connection.actor.world().is_live() {
            return Poll::Pending;
        }
        if outgoing.end != Control::Unsent || incoming.reset == Control::Arrived {
            return Poll::Ready(Err(ErrorKind::BrokenPipe.into()));
        }
        let room = self.connection.link.capacity - outgoing.bytes.len();
        if room == 0 && parts.iter().any(|part| !part.is_empty()) {
            outgoing.writer = Some(cx.waker().clone());
            return Poll::Pending;
        }
        let mut count = 0;
        for part in parts {
            let fits = part.len().min(room - count);
            outgoing.bytes.extend(&part[..fits]);
            count += fits;
        }
        outgoing.written += count as u64;
        self.connection.dispatch(self.side, outgoing);
        Poll::Ready(Ok(count))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut pipes = self.connection.pipes.lock();
        let outgoing = &mut pipes[self.side as usize];
        outgoing.end.send();
        self.connection.dispatch(self.side, outgoing);
        Poll::Ready(Ok(()))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // The system closes a dead process's sockets, so this destructor counts even then.
        self.connection.close(self.side, !self.connection.actor.world().is_live());
    }
}

#[cfg(feature = "tonic")]
impl tonic::transport::server::Connected for Stream {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}
