//! `winddown exec`: the same checks, against a real program on the real clock.
//!
//! A run moves in lockstep with the program. The world takes its next step, such as a reply or the stop request,
//! only when every thread of the program waits, so an ordering does not depend on the machine's speed.

mod answer;
mod args;
mod aws;
mod calm;
mod conclusion;
mod environment;
mod evidence;
mod fakes;
mod file;
mod helper;
mod hub;
mod lockstep;
mod orderings;
mod output;
mod port;
mod process;
mod queues;
mod rules;
mod run;
mod search;
mod shell;
mod stand_in;
mod subject;
mod verdict;
mod watch;

pub use args::{Args, run};
pub use file::prepare;
pub use helper::Helper;
