//! A run that belongs to no search: one that is stepped by hand, or one execution of a loom model.

use super::plan::Plan;
use super::state::State;
use super::strategy::Strategy;
use super::{Driver, Patience, World};
use crate::report::Failure;

impl World {
    #[cfg(feature = "loom")]
    pub(crate) fn interleave_with(&self, switch: impl Fn() + Send + Sync + 'static) {
        self.0.interleave.get_or_init(|| Box::new(switch));
    }

    #[cfg(feature = "loom")]
    pub(crate) fn is_interleaved(&self) -> bool {
        self.0.interleave.get().is_some()
    }

    /// A place where another thread may go first. The caller must hold no lock that a check takes.
    pub(crate) fn checkpoint(&self) {
        if let Some(switch) = self.0.interleave.get()
            && !std::thread::panicking()
            && self.is_live()
        {
            switch();
        }
    }
}

impl Driver {
    /// Begins a narrated run in which the stop request never lands unasked.
    pub(crate) fn solo(mut state: Box<State>, strategy: impl Strategy + 'static) -> Driver {
        state.patience = (Patience::ENDLESS, Patience::ENDLESS);
        state.begin(Vec::new(), Plan { strategy: Box::new(strategy), narrated: true, ..Plan::following(Vec::new()) });
        Driver(World::new(state))
    }

    /// Ends the run. A failure has no script, since no search could replay it.
    pub(crate) fn verdict(&self) -> Result<(), Box<Failure>> {
        self.finish();
        let failure = self.0.with(|state| (!state.violations.is_empty()).then(|| Failure::of_run(state)));
        failure.map_or(Ok(()), |failure| Err(Box::new(Failure { script: None, ..failure })))
    }
}
