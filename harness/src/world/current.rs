//! Which run this thread is in.

use std::cell::RefCell;

use super::World;

thread_local! {
    static CURRENT: RefCell<Option<World>> = const { RefCell::new(None) };
}

impl World {
    /// The run that this thread is in.
    ///
    /// # Panics
    /// Outside a run.
    #[track_caller]
    pub fn current() -> World {
        match World::try_current() {
            Some(world) => world,
            None => panic!(
                "winddown: this needs a run, and the thread is in none. Call it inside the body of \
                 `#[winddown::test]` or `winddown::check`, not before the check or on a thread of your own"
            ),
        }
    }

    /// The run that this thread is in, if any.
    pub fn try_current() -> Option<World> {
        CURRENT.try_with(|current| current.borrow().clone()).unwrap_or(None)
    }
}

/// Gives the one before.
pub(crate) fn set_current(world: Option<World>) -> Option<World> {
    CURRENT.replace(world)
}

/// Keeps this thread in a run, or out of any, until it is dropped.
pub(crate) struct Entered(Option<World>);

impl Entered {
    pub(crate) fn new(world: Option<World>) -> Entered {
        Entered(set_current(world))
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        set_current(self.0.take());
    }
}
