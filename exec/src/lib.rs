//! What real programs are given, and how they are judged. This package serves the `winddown` binary on Linux, and may
//! change in any release.
//!
//! The world takes its next step, such as a reply or the stop request, only when every thread of the program waits,
//! so an ordering does not depend on the machine's speed.
//!
//! Each module imports only from those below it in this table.
//!
//! | Module | Job |
//! |---|---|
//! | `file` | A scenario file as a search |
//! | `search` | Which runs to make, the engine's host for them, and the verdict on them all |
//! | `run` | One run, from its set-up to its verdict |
//! | `fakes` | The queue, clients, child and proxy that the program is given |
//! | `state` | What the parts of a run, and the runs of a search, share |
//! | `process` | Starting processes, and leaving none behind |
//! | `settings`, `rules` | The flags and the rules |

#![cfg(target_os = "linux")]

mod fakes;
mod file;
mod process;
mod rules;
mod run;
mod search;
mod settings;
mod state;

pub use file::{judge, prepare};
pub use process::Helper;
pub use search::is_vacuous;
pub use settings::{QueueSetting, Subject, table_text};
