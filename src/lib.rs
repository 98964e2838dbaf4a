//! Finds, explains and replays shutdown races in unmodified tokio code.
//!
//! ```
//! use std::time::Duration;
//! use tokio_util::sync::CancellationToken;
//! use winddown::{Queue, broker::Client};
//!
//! async fn run(client: Client, stop: CancellationToken) {
//!     while !stop.is_cancelled() {
//!         if let Ok(Some(message)) = client.receive().await {
//!             let _ = client.delete(&message).await;
//!         }
//!     }
//! }
//!
//! winddown::check(|| async {
//!     let (jobs, stop) = (Queue::new("jobs"), CancellationToken::new());
//!     jobs.send("resize photo");
//!     let worker = run(jobs.client(), stop.clone());
//!     winddown::run_and_stop(worker, || stop.cancel(), Duration::from_secs(30)).await;
//! });
//! ```
//!
//! # A tour
//!
//! - [`check`], or [`#[winddown::test]`](macro@test), runs a test body hundreds of times. [`Search`] has the settings.
//! - In each run [`shutdown_requested`] resolves at another moment, and [`stops_within`] bounds the stop.
//!   The program counts as exited when the body returns.
//! - Fakes stand for the outside world and bring their own checks: [`Queue`], [`process`], [`Source`], [`Resource`],
//!   [`net`], [`signal`] and [`platform`]. Write your own on [`fake`].
//! - [`Ledger`], [`Work`], [`CloseCheck`] and the `expect_` functions state what else must hold.
//! - A [`Failure`] has a short story and a [`Script`] that replays it. [`report`] has its parts.
//!
//! The [`manual`] has a page on each.

#[doc(inline)]
pub use winddown_broker as broker;
pub use winddown_broker::Queue;
#[doc(inline)]
pub use winddown_fakes::{
    Collector, Events, Guarded, ListenerHandle, Resource, Source, Use, net, phase, platform, signal,
};
#[cfg(feature = "tracing")]
#[doc(inline)]
pub use winddown_harness::logs;
#[cfg(feature = "loom")]
#[doc(inline)]
pub use winddown_harness::loom;
#[cfg(feature = "proptest")]
#[doc(inline)]
pub use winddown_harness::strategies;
#[doc(inline)]
pub use winddown_harness::{
    CloseCheck, Directive, EventRef, Failure, Fixture, InUse, Item, Ledger, Outcome, Page, ParseShardError,
    PendingStep, Rule, Script, Search, Shard, Stepper, StopRequest, Summary, Violation, Window, Work, WorkFailed,
    WorkTally, allow_panics, allow_task_holds, by_hand, cancel_anywhere, check, choose, delay, expect_before,
    expect_never_after, expect_no_task_left, expect_once, expect_reached, expect_sequence, fake, kill, mark, point,
    report, run_and_stop, shutdown_requested, stops_within,
};
#[cfg(feature = "http")]
#[doc(inline)]
pub use winddown_http as http;
pub use winddown_macros::test;
#[doc(inline)]
pub use winddown_process as process;
#[cfg(feature = "scenarios")]
#[doc(inline)]
pub use winddown_scenarios as scenarios;

pub mod manual;
