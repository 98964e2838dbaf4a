//! What the parts of a run share, and what the runs of a search do.

pub mod answer;
mod exec;
mod observations;
pub mod output;
mod run;

pub use exec::{Exec, Lines, Printed};
pub use observations::{Need, Observations, Reaction};
pub use run::{Change, Completion, Run, drain};
