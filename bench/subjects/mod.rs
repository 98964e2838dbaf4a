//! The programs under test, written once and compiled into every peer's binary.
//!
//! That binary supplies `tokio` (the real one or its own port), `crate::sim` (spawning, delays,
//! choices and the stop request) and `crate::queue`.

mod backoff;
mod batch;
mod close_twice;
mod drain;
pub mod parts;
mod select_drop;
mod stop_notice;
mod untimed;
pub mod worker;

use std::pin::Pin;

use bench_protocol::{Subject, Twin};

/// One run of a twin. It panics if it sees harm done.
pub fn run(subject: Subject, twin: Twin) -> Pin<Box<dyn Future<Output = ()>>> {
    bench_protocol::count_run();
    match subject {
        Subject::Small => Box::pin(worker::late_reply(worker::SMALL, twin)),
        Subject::Busy => Box::pin(worker::late_reply(worker::BUSY, twin)),
        Subject::Narrow => Box::pin(worker::late_reply(worker::NARROW, twin)),
        Subject::PollOutlivesGrace => Box::pin(worker::poll_outlives_grace(twin)),
        Subject::Untimed => Box::pin(untimed::run(twin)),
        Subject::SnapshotDrain => Box::pin(drain::run(twin)),
        Subject::BatchNotFlushed => Box::pin(batch::run(twin)),
        Subject::MissedStopNotice => Box::pin(stop_notice::run(twin)),
        Subject::SelectDropsWork => Box::pin(select_drop::run(twin)),
        Subject::BackoffOutlivesGrace => Box::pin(backoff::run(twin)),
        Subject::CloseTwice => Box::pin(close_twice::run(twin)),
    }
}
