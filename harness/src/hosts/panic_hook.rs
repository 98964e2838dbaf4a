//! Hands a panic inside a run to that run's host, and keeps it off the terminal.

use std::any::Any;
use std::panic;
use std::sync::Once;

use crate::world::World;

/// Panics on threads that are in no run go to the hook that was there before.
pub(super) fn install() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| match World::try_current() {
            Some(world) if !world.is_locked() => (world.hooks().on_panic)(&world, info),
            _ => previous(info),
        }));
    });
}

pub(super) fn message(payload: &(dyn Any + Send)) -> &str {
    let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    message.unwrap_or("(the payload is not text)")
}
