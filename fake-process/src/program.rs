//! The test's side: what a program name does, and what became of it.

use std::fmt;
use std::panic::Location;

use winddown_harness::fake::{Actor, Shared, World};
use winddown_harness::{Rule, Violation};

use crate::kernel::{Decider, Kernel, ProgramEntry, ProgramId};
use crate::{Behaviour, Ending, Spawn, rules};

/// Says what a program name does in this run, and knows what became of each child.
///
/// `name` matches a command's program, or the last part of its path. The description lasts for the whole run, even
/// if this value is dropped.
#[derive(Clone)]
pub struct Program {
    kernel: Kernel,
    id: ProgramId,
    actor: Actor,
}

impl Program {
    /// Every spawn of `name` acts out `behaviour`.
    #[track_caller]
    pub fn new(name: &str, behaviour: Behaviour) -> Program {
        Program::from_fn(name, move |_| behaviour.clone())
    }

    /// Tries every ready-made behaviour, each with the stop request at every moment.
    #[track_caller]
    pub fn any(name: &str) -> Program {
        Program::new(name, pick(name, Behaviour::ready_made()))
    }

    /// Tries each of `behaviours`, one to a run. The choice is `name.behaviour`.
    #[track_caller]
    pub fn one_of(name: &str, behaviours: impl IntoIterator<Item = Behaviour>) -> Program {
        Program::new(name, pick(name, &behaviours.into_iter().collect::<Vec<_>>()))
    }

    /// Asks `decide` at each spawn, for a program whose arguments matter or whose second start goes differently.
    #[track_caller]
    pub fn from_fn(name: &str, decide: impl FnMut(&std::process::Command) -> Behaviour + Send + 'static) -> Program {
        let world = World::current();
        let (kernel, actor) = (Kernel::of(&world), world.actor(name));
        let mut table = kernel.lock();
        if table.programs.iter().any(|known| known.actor.name() == name) {
            actor.fail(Rule::MISUSE, format!("the program {name:?} is described twice; use `Program::from_fn`"));
        }
        table.any_program.require("spawn", || {
            let message = "no run spawned a program that the test describes; does the code use winddown's `Command`?";
            Violation::new(Rule::VACUOUS, message)
        });
        let id = table.programs.len();
        let decide: Decider = Shared::new(Box::new(decide));
        table.programs.push(ProgramEntry {
            actor: actor.clone(),
            decide,
            may_outlive: false,
            must_be_reaped: false,
            spawns: Vec::new(),
        });
        drop(table);
        Program { kernel, id, actor }
    }

    /// Lets its children, and theirs, be left running at the exit: for a daemon that is meant to be.
    pub fn may_outlive(self) -> Program {
        self.kernel.lock().programs[self.id].may_outlive = true;
        self
    }

    /// Fails a run that does not collect the exit status of each child, unless the child cannot be killed.
    pub fn must_be_reaped(self) -> Program {
        self.kernel.lock().programs[self.id].must_be_reaped = true;
        self
    }

    /// Every attempt to spawn it so far.
    pub fn spawns(&self) -> Vec<Spawn> {
        self.kernel.lock().programs[self.id].spawns.clone()
    }

    /// How the latest child really ended.
    pub fn ending(&self) -> Ending {
        self.kernel.lock().programs[self.id].spawns.last().map_or(Ending::NeverStarted, |spawn| spawn.ending)
    }

    /// Fails the run unless the latest child really ended as the code under test has reported.
    ///
    /// For a wrapper whose own child has stopped on request, [`Ending::Stopped`] is true as well.
    #[track_caller]
    pub fn expect_ending(&self, reported: impl Into<Ending>) {
        let (reported, real, name) = (reported.into(), self.ending(), self.actor.name());
        self.actor.event("report").at(Location::caller()).say(|| format!("is told that {name} {reported}"));
        let wraps_a_stop = self.kernel.lock().programs[self.id].spawns.last().is_some_and(|spawn| spawn.wraps_a_stop);
        if reported != real && !(reported == Ending::Stopped && wraps_a_stop) {
            let message = format!("the program reports that {name} {reported}, but it {real}");
            self.actor.world().fail(Violation::new(rules::MISREPORTED, message));
        }
    }
}

#[track_caller]
fn pick(name: &str, behaviours: &[Behaviour]) -> Behaviour {
    let actor = World::current().actor(name);
    behaviours[actor.choose("behaviour", behaviours.len())].clone()
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.actor.name()).finish()
    }
}
