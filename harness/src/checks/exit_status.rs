//! The status with which a program ends itself.

use std::any::type_name;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::mem::discriminant;

use crate::model::{Rule, Violation};
use crate::world::World;

const NEVER_UP: Rule = Rule::new(
    Rule::VACUOUS.name(),
    "The program fails by itself, so its stop was not tested. Give it what it needs to keep running. To see an `Err`, unwrap what it returns.",
);

/// How a program has ended itself.
#[allow(missing_docs)]
#[non_exhaustive]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Returned,
    ReturnedErr,
    Exited(i32),
}

impl ExitStatus {
    /// Of a program that returned `output`. It may be of any type, so no trait can tell us. A type's name and its variant are known for all.
    pub fn of<T>(output: &T) -> ExitStatus {
        let unapplied = |name: &'static str| name.split('<').next();
        let is_result = unapplied(type_name::<T>()) == unapplied(type_name::<Result<(), ()>>());
        let hasher = RandomState::new();
        match is_result && hasher.hash_one(discriminant(output)) == hasher.hash_one(discriminant(&Err::<(), ()>(()))) {
            true => ExitStatus::ReturnedErr,
            false => ExitStatus::Returned,
        }
    }

    /// Whether it is an `Err`, or a code other than 0.
    pub fn is_error(self) -> bool {
        !matches!(self, ExitStatus::Returned | ExitStatus::Exited(0))
    }

    /// Says that the program has ended so before `stop`, such as "any signal". `when` is for the report.
    ///
    /// An error may be its right answer to a fault, so that fails only a search in which it never
    /// [stays up](ExitStatus::stayed_up).
    pub fn ended_before(self, stop: &str, world: &World, when: impl FnOnce() -> String) {
        world.caveat(&format!("runs in which the program {self} before {stop} tested no stop"));
        if self.is_error() {
            let message = || format!("the program {self}{}, before {stop}, and no run kept it up", when());
            world.actor("program").require("up", || Violation::new(NEVER_UP, message()));
        }
    }

    /// Says that the stop request has found the program running. Only an [unhurried](World::is_stop_unhurried) one is proof.
    pub fn stayed_up(world: &World) {
        world.actor("program").satisfy("up");
    }
}

impl fmt::Display for ExitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ExitStatus::Returned => f.write_str("returned"),
            ExitStatus::ReturnedErr => f.write_str("returned `Err`"),
            ExitStatus::Exited(code) => write!(f, "exited with code {code}"),
        }
    }
}
