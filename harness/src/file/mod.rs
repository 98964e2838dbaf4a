//! Scenario files: an ordering, what it runs on and what must come of it, as TOML.
//!
//! The harness reads and writes the whole format. It knows no fake, so it hands their tables on as [`Value`]s.
//! Every test build holds this code, which is why it walks the parser's tree and derives nothing.

mod depth;
pub(crate) mod duration;
mod error;
mod events;
mod expect;
mod parse;
mod scenario;
#[cfg(feature = "serde")]
mod serde;
mod steps;
mod store;
mod value;
mod write;

pub use error::FileError;
pub use scenario::{Case, Scenario};
pub use store::Store;
pub use value::{Table, Value};
