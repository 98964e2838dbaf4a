//! Fake event sources, resources, streams, signals and platforms for winddown.
//!
//! Tests use them through the `winddown` crate. They are built on the harness's public API alone, as yours would be.

// `--cfg loom` takes the signal API out of tokio, which leaves its callers here unused.
#![cfg_attr(loom, allow(unused))]

mod events;
pub mod net;
pub mod phase;
pub mod platform;
mod resource;
pub mod signal;
mod wakers;

pub use events::{Events, ListenerHandle, Source};
pub use resource::{Collector, Guarded, Resource, Use};
