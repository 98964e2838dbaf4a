//! The status with which a program ends itself.

use std::any::type_name;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::mem::discriminant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ExitStatus {
    Returned,
    ReturnedErr,
    Exited(i32),
}

impl ExitStatus {
    /// A program may return any type, so no trait can tell us. A type's name and its variant are known for all.
    pub(super) fn of<T>(output: &T) -> ExitStatus {
        let unapplied = |name: &'static str| name.split('<').next();
        let is_result = unapplied(type_name::<T>()) == unapplied(type_name::<Result<(), ()>>());
        let hasher = RandomState::new();
        match is_result && hasher.hash_one(discriminant(output)) == hasher.hash_one(discriminant(&Err::<(), ()>(()))) {
            true => ExitStatus::ReturnedErr,
            false => ExitStatus::Returned,
        }
    }

    pub(super) fn is_error(self) -> bool {
        !matches!(self, ExitStatus::Returned | ExitStatus::Exited(0))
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
