//! `ChildStdin`, `ChildStdout` and `ChildStderr`.

use std::io::{self, IoSlice};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::pin::Pin;
use std::process::Stdio;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::Backing::{self, Fake, Real};
use super::fake_end::FakeEnd;
use super::shutdown::closes_stdin;

macro_rules! pipe_end {
    ($name:ident) => {
        #[doc = concat!("The parent's end of a pipe. See [`tokio::process::", stringify!($name), "`].")]
        ///
        /// A fake's can be given to another child as a `Stdio`. It has no descriptor: asking for one ends the run.
        #[derive(Debug)]
        pub struct $name(pub(super) Backing<tokio::process::$name, FakeEnd>);

        impl $name {
            /// Wraps the pipe of a real child.
            pub fn from_std(pipe: std::process::$name) -> io::Result<$name> {
                tokio::process::$name::from_std(pipe).map(Into::into)
            }

            /// Its descriptor, in blocking mode.
            #[track_caller]
            pub fn into_owned_fd(self) -> io::Result<OwnedFd> {
                match self.0 {
                    Real(pipe) => pipe.into_owned_fd(),
                    Fake(end) => end.refuse_descriptor().try_clone_to_owned(),
                }
            }
        }

        // As tokio's are.
        impl std::panic::UnwindSafe for $name {}
        impl std::panic::RefUnwindSafe for $name {}

        impl From<tokio::process::$name> for $name {
            fn from(pipe: tokio::process::$name) -> $name {
                $name(Real(pipe))
            }
        }

        impl TryInto<Stdio> for $name {
            type Error = io::Error;

            fn try_into(self) -> io::Result<Stdio> {
                match self.0 {
                    Real(pipe) => pipe.try_into(),
                    Fake(end) => end.into_stdio(),
                }
            }
        }

        impl AsFd for $name {
            #[track_caller]
            fn as_fd(&self) -> BorrowedFd<'_> {
                match &self.0 {
                    Real(pipe) => pipe.as_fd(),
                    Fake(end) => end.refuse_descriptor(),
                }
            }
        }

        impl AsRawFd for $name {
            #[track_caller]
            fn as_raw_fd(&self) -> RawFd {
                self.as_fd().as_raw_fd()
            }
        }
    };
    ($name:ident reads $stream:literal) => {
        pipe_end!($name);

        impl AsyncRead for $name {
            fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
                match &mut self.get_mut().0 {
                    Real(pipe) => Pin::new(pipe).poll_read(cx, buffer),
                    Fake(end) => end.poll_read(cx, buffer, $stream).map(Ok),
                }
            }
        }
    };
}

pipe_end!(ChildStdin);
pipe_end!(ChildStdout reads "stdout");
pipe_end!(ChildStderr reads "stderr");

impl AsyncWrite for ChildStdin {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        match &mut self.get_mut().0 {
            Real(pipe) => Pin::new(pipe).poll_write(cx, bytes),
            Fake(end) => end.poll_write(cx, bytes),
        }
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        match &mut self.get_mut().0 {
            Real(pipe) => Pin::new(pipe).poll_write_vectored(cx, slices),
            Fake(end) => end.poll_write(cx, &slices.iter().map(|slice| &**slice).collect::<Vec<_>>().concat()),
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match &mut self.get_mut().0 {
            Real(pipe) => Pin::new(pipe).poll_flush(cx),
            Fake(_) => Poll::Ready(Ok(())),
        }
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match &mut self.get_mut().0 {
            Real(pipe) => Pin::new(pipe).poll_shutdown(cx),
            Fake(end) => {
                if closes_stdin()? {
                    end.close();
                }
                Poll::Ready(Ok(()))
            }
        }
    }
}
