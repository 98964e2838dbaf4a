//! Whole services.

mod cleanup_after_freeze;
mod close_twice;
mod graceful_path_skipped;
mod keep_alive_blocks_close;
mod no_signal_handler;
mod pool_closed_under_job;
mod request_after_sigterm;
mod second_signal;
mod server;
mod signal_during_startup;
mod timer_outlasts_grace;
mod two_signal_owners;

use std::time::Duration;

use winddown_fakes::signal::unix::{Signal, SignalKind, signal};

use super::Entry;

pub(super) const ENTRIES: &[Entry] = &[
    pool_closed_under_job::ENTRY,
    two_signal_owners::ENTRY,
    close_twice::ENTRY,
    graceful_path_skipped::ENTRY,
    no_signal_handler::ENTRY,
    signal_during_startup::ENTRY,
    second_signal::ENTRY,
    keep_alive_blocks_close::ENTRY,
    request_after_sigterm::ENTRY,
    timer_outlasts_grace::ENTRY,
    cleanup_after_freeze::ENTRY,
];

const SECOND: Duration = Duration::from_secs(1);

#[track_caller]
fn sigterm() -> Signal {
    signal(SignalKind::terminate()).expect("SIGTERM can be handled")
}
