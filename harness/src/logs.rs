//! The program's `tracing` events, in the timeline of the run that is reported.
//!
//! The `tracing` feature is all that it takes. Runs that are not reported pay nothing, and a subscriber that the test
//! body sets for its thread takes precedence.

use std::fmt::{Debug, Write};
use std::sync::LazyLock;

pub use tracing_core::Level;
use tracing_core::dispatcher::{self, DefaultGuard, Dispatch};
use tracing_core::field::Field;
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::subscriber::{Interest, NoSubscriber};
use tracing_core::{Event, Metadata, Subscriber};

use crate::model::Shared;
use crate::world::World;

/// Shows the events of this level and above in this run's timeline. The default is `INFO`.
#[track_caller]
pub fn show(level: Level) {
    *threshold(&World::current()).0.lock() = level;
}

#[derive(Clone)]
struct Threshold(Shared<Level>);

fn threshold(world: &World) -> Threshold {
    world.shared(|| Threshold(Shared::new(Level::INFO)))
}

/// Sends this thread's events to `world` until the guard is dropped, if its story may be told.
pub(crate) fn capture(world: &World) -> Option<DefaultGuard> {
    // While there is only one dispatcher, `tracing` asks just the calling thread's about a new call site and caches
    // the answer. A test on another thread could then switch that site off for us.
    static DISPATCHERS: LazyLock<[Dispatch; 2]> =
        LazyLock::new(|| [Dispatch::new(Timeline), Dispatch::new(NoSubscriber::new())]);
    world.is_narrated().then(|| dispatcher::set_default(&DISPATCHERS[0]))
}

struct Timeline;

impl Subscriber for Timeline {
    fn register_callsite(&self, _: &'static Metadata<'static>) -> Interest {
        Interest::sometimes()
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event()
            && World::try_current().is_some_and(|world| *metadata.level() <= *threshold(&world).0.lock())
    }

    fn event(&self, event: &Event<'_>) {
        let (Some(world), metadata) = (World::try_current(), event.metadata()) else { return };
        let text = || {
            let mut text = metadata.level().to_string();
            event.record(&mut |field: &Field, value: &dyn Debug| {
                let _ = match field.name() {
                    "message" => write!(text, " {value:?}"),
                    name => write!(text, " {name}={value:?}"),
                };
            });
            text
        };
        world.log(text, metadata.file().zip(metadata.line()));
    }

    // Spans are never enabled.
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
