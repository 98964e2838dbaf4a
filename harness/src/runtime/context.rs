//! Which run this thread is in.

use std::cell::RefCell;

use crate::world::World;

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

    /// Makes this the thread's run until the guard is dropped.
    #[doc(hidden)]
    pub fn enter(&self) -> Entered {
        Entered(set(Some(self.clone())), std::marker::PhantomData)
    }
}

pub(crate) fn set(world: Option<World>) -> Option<World> {
    CURRENT.replace(world)
}

/// Keeps a thread in a run. See [`World::enter`].
#[must_use = "the thread leaves the run when this is dropped"]
#[derive(Debug)]
pub struct Entered(Option<World>, std::marker::PhantomData<*const ()>);

impl Drop for Entered {
    fn drop(&mut self) {
        set(self.0.take());
    }
}
