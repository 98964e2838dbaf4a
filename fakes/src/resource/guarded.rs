//! The close check, around an object of the user's own.

use std::ops::{Deref, DerefMut};

use winddown_harness::{CloseCheck, InUse};

/// Holds your own object to the rules of a [`Resource`](crate::Resource): no use after close, no close during use.
///
/// Clones share one check, so closing one handle closes them all.
#[derive(Clone, Debug)]
pub struct Guarded<T> {
    object: T,
    check: CloseCheck,
}

impl<T> Guarded<T> {
    /// Wraps `object`, which is open, in the current run.
    #[track_caller]
    pub fn new(name: &str, object: T) -> Guarded<T> {
        Guarded { object, check: CloseCheck::new(name) }
    }

    /// Starts a use, which lasts as long as the result: in `db.get().query().await`, to the end of the statement.
    #[track_caller]
    pub fn get(&self) -> Use<&T> {
        Use { object: &self.object, _use: self.check.begin() }
    }

    /// As [`Guarded::get`], for methods that take `&mut self`.
    #[track_caller]
    pub fn get_mut(&mut self) -> Use<&mut T> {
        Use { object: &mut self.object, _use: self.check.begin() }
    }

    /// Records that the close begins, and gives the object to call its own close on.
    #[track_caller]
    pub fn closing(&self) -> &T {
        self.check.close();
        &self.object
    }

    /// As [`Guarded::closing`], for a close that takes `self` or `&mut self`.
    #[track_caller]
    pub fn into_closing(self) -> T {
        self.check.close();
        self.object
    }

    /// Whether the close has begun.
    pub fn is_closed(&self) -> bool {
        self.check.is_closed()
    }
}

impl<T> AsRef<CloseCheck> for Guarded<T> {
    fn as_ref(&self) -> &CloseCheck {
        &self.check
    }
}

/// A [`Guarded`] object while it is in use.
#[must_use = "the use ends when this is dropped"]
#[derive(Debug)]
pub struct Use<Reference> {
    object: Reference,
    _use: InUse,
}

impl<Reference: Deref> Deref for Use<Reference> {
    type Target = Reference::Target;

    fn deref(&self) -> &Self::Target {
        &self.object
    }
}

impl<Reference: DerefMut> DerefMut for Use<Reference> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.object
    }
}
