//! `tokio::signal::unix`.

use std::future::poll_fn;
use std::io;
use std::panic::Location;
use std::task::{Context, Poll};

pub use tokio::signal::unix::SignalKind;
use winddown_harness::fake::World;

use super::kind::Kind;
use super::table::{Subscription, Table};

const FORBIDDEN: [i32; 5] = [libc::SIGKILL, libc::SIGSTOP, libc::SIGSEGV, libc::SIGILL, libc::SIGFPE];

/// Installs a handler now and for good, and gives a listener that sees each later signal of this kind.
#[track_caller]
pub fn signal(kind: SignalKind) -> io::Result<Signal> {
    let Some(world) = World::try_current() else {
        return tokio::signal::unix::signal(kind).map(|real| Signal(Backing::Real(real)));
    };
    let number = kind.as_raw_value();
    check(number)?;
    Ok(Signal(Backing::Fake(Table::of(&world).listen(Kind::of(number), Location::caller()))))
}

/// Refuses what tokio refuses, in its words.
fn check(number: i32) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let (reserved, highest) = (32..libc::SIGRTMIN(), libc::SIGRTMAX());
    #[cfg(not(target_os = "linux"))]
    let (reserved, highest) = (0..0, 33);
    if number <= 0 || FORBIDDEN.contains(&number) {
        Err(io::Error::other(format!("Refusing to register signal {number}")))
    } else if number > highest {
        Err(io::Error::other("signal too large"))
    } else if reserved.contains(&number) {
        // libc keeps these for its threads.
        Err(io::Error::from_raw_os_error(libc::EINVAL))
    } else {
        Ok(())
    }
}

/// A listener for one kind of signal. Any number of signals between two receives are one event.
#[must_use = "streams do nothing unless polled"]
#[derive(Debug)]
pub struct Signal(Backing);

#[derive(Debug)]
enum Backing {
    Real(tokio::signal::unix::Signal),
    Fake(Subscription),
}

impl Signal {
    /// Waits for the next signal. It never gives `None`, and cancelling it loses nothing.
    pub async fn recv(&mut self) -> Option<()> {
        poll_fn(|cx| self.poll_recv(cx)).await
    }

    /// [`Signal::recv`] for a hand-written future.
    pub fn poll_recv(&mut self, cx: &mut Context<'_>) -> Poll<Option<()>> {
        match &mut self.0 {
            Backing::Real(signal) => signal.poll_recv(cx),
            Backing::Fake(listener) => listener.poll(cx).map(Some),
        }
    }
}
