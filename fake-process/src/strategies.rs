//! [proptest](https://docs.rs/proptest) strategies for what a child process does.

use std::time::Duration;

use proptest::prelude::{Just, Strategy, any};
use proptest::{option, prop_oneof, sample};
use winddown_harness::fake::Brief;
use winddown_harness::strategies::delays;

use crate::{Behaviour, Exit, Signal};

/// Any ready-made behaviour, the slow ones with times of up to a minute, and some of them with a way to end at any
/// moment. They shrink towards [`Behaviour::runs_until_signalled`].
pub fn behaviours() -> impl Strategy<Value = Behaviour> {
    let slow: [fn(Duration) -> Behaviour; 3] =
        [Behaviour::slow_to_exit, Behaviour::slow_to_become_ready, Behaviour::slow_to_install_handler];
    let slow = (0..slow.len(), delays(Duration::from_millis(1)..=Duration::from_secs(60)))
        .prop_map(move |(index, takes)| qualified(slow[index](takes), format_args!(" by {}", Brief(takes))));
    let base = prop_oneof![3 => sample::select(Vec::from_iter(Behaviour::all())), 1 => slow];
    (base, option::weighted(0.25, exits())).prop_map(|(behaviour, exit)| match exit {
        Some(exit) => qualified(behaviour.may_end_with(exit), format_args!(", may end with {exit}")),
        None => behaviour,
    })
}

/// Ways in which a process ends on its own. They shrink towards code 0.
pub fn exits() -> impl Strategy<Value = Exit> {
    let fatal = sample::select(&[Signal::SEGV, Signal::ABRT, Signal::KILL]);
    prop_oneof![Just(Exit::Code(0)), any::<u8>().prop_map(Exit::Code), fatal.prop_map(Exit::Signal)]
}

/// A failing input is shown by its name.
fn qualified(behaviour: Behaviour, suffix: std::fmt::Arguments<'_>) -> Behaviour {
    Behaviour { name: format!("{}{suffix}", behaviour.name).into(), ..behaviour }
}
