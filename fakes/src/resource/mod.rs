//! Things that must not be used once they are closed.

mod closable;
mod collector;
mod guarded;

pub use closable::Resource;
pub use collector::Collector;
pub use guarded::{Guarded, Use};
