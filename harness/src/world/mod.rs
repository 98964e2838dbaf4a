//! The world of one run: its clock, steps, trace and verdict.
//!
//! Fakes and checks see it as a [`World`] and its [`Actor`]s. A host sees it as a [`Driver`], which it asks what to do
//! at each boundary between two polls. Behind both is one private state, and `schedule.rs` makes its decisions.
//! Nothing here imports tokio.

// What fakes and checks call.
mod actor;
mod current;
mod event;
mod handle;
mod step;
mod stop;
mod verdict;
// What hosts call.
mod driver;
// The state, and its parts.
mod agenda;
mod bounds;
mod cursor;
mod idle;
mod observer;
mod operations;
mod schedule;
mod state;
mod steering;

pub use actor::{Actor, InFlight, Toss};
pub(crate) use current::{Entered, set_current};
pub use driver::{Driver, HostHooks, Next};
pub use event::NewEvent;
pub(crate) use handle::CARRIED_OVER;
pub use handle::World;
pub use schedule::Boundary;
pub use state::Stage;
pub use step::{NewStep, Released, Scheduled, Step, Turn};
pub use stop::{Deadline, StopRequest};
