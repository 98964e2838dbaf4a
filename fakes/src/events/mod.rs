//! A source of events whose timing the search picks.

mod channel;
mod listener;
mod source;
mod stream;
mod timetable;

pub use listener::ListenerHandle;
pub use source::Source;
pub use stream::Events;
