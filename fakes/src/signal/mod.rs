//! `tokio::signal`, with signals that the test or a [`Platform`](crate::platform::Platform) sends.
//!
//! Outside a run these are tokio's own. Inside one, no real signal is sent or handled.
//!
//! The events are `signal.listen`, and one for each signal as it arrives, such as `signal.SIGTERM`.
//!
//! ```
//! # mod winddown { pub use {winddown_fakes::*, winddown_harness::*}; }
//! use std::time::Duration;
//! use winddown::signal::{self, Sig};
//!
//! winddown::check(|| async {
//!     let program = async { signal::ctrl_c().await.unwrap() };
//!     winddown::run_and_stop(program, || signal::send(Sig::Int), Duration::from_secs(1)).await;
//! });
//! ```

pub(crate) mod kind;
pub mod rules;
mod sig;
pub(crate) mod table;
#[cfg(all(unix, not(loom)))]
pub mod unix;

use std::future::poll_fn;
use std::io;
use std::panic::Location;
use std::time::Duration;

use winddown_harness::fake::World;

use kind::Kind;
pub use sig::{ParseSigError, Sig};
use table::Table;
#[cfg(all(windows, not(loom)))]
pub use tokio::signal::windows;

/// No program can have a handler in the instant at which it starts, so no signal is aimed at that.
pub(crate) const FIRST_INSTANT: Duration = Duration::from_millis(1);

/// Waits for SIGINT. As in tokio, the handler is installed by the first poll.
#[cfg(not(loom))]
#[track_caller]
pub fn ctrl_c() -> impl Future<Output = io::Result<()>> + Send {
    let site = Location::caller();
    async move {
        let Some(world) = World::try_current() else { return tokio::signal::ctrl_c().await };
        let listener = Table::of(&world).listen(Kind::Named(Sig::Int), site);
        poll_fn(|cx| listener.poll(cx)).await;
        Ok(())
    }
}

/// Sends `signal` to the program.
///
/// With no handler the run fails as [`rules::UNHANDLED`], unless a platform runs the program as PID 1, which discards the
/// signal, or has `allow_kill`. For SIGKILL there is [`kill`](winddown_harness::kill).
#[track_caller]
pub fn send(signal: Sig) {
    let table = Table::of(&World::current());
    let (actor, wait) = (table.actor.clone(), table.is_in_first_instant() && !table.is_handled(signal));
    let deliver = move || table.send(Kind::Named(signal));
    if wait {
        actor.step("started", FIRST_INSTANT).then(move |_| deliver());
    } else {
        deliver();
    }
}

/// Sends the program of `world` the signal of this number, at once. It is for a fake that stands for the kernel.
///
/// With no handler the signal has its default effect. If that ends or suspends the program, the run fails as for [`send`].
#[cfg(unix)]
pub fn send_raw(world: &World, number: i32) {
    Table::of(world).send(Kind::of(number));
}

/// Fails a run in which `signal` reaches more than one listener, and names the line of each.
#[track_caller]
pub fn expect_one_owner(signal: Sig) {
    Table::of(&World::current()).expect_one_owner(signal);
}
