//! The host whose runs are real programs.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use winddown_harness::fake::Shared;
use winddown_harness::internal::{Context, Cost, Driver, Host, HostHooks, Limits, Plan, Profile, Recording};
use winddown_harness::{Rule, Violation};

use crate::state::{Exec, Need, Run};

/// Its clones make the runs of one search.
#[derive(Clone)]
pub struct Programs {
    pub exec: Arc<Exec>,
    pub provides: BTreeSet<Need>,
    pub tally: Shared<Tally>,
}

#[derive(Default)]
pub struct Tally {
    started: u64,
    ended: u64,
    pub failed_alone: u64,
    pub failed_beside_others: u64,
}

impl Host for Programs {
    /// A run has limits of its own, which take account of a busy machine, and says which one it met.
    fn profile(&self) -> Profile {
        Profile { owns_clock: false, repeats: false, has_unseen_io: true, cost: Cost::Seconds, limits: Limits::NONE }
    }

    fn run(&mut self, context: &Context, plan: &Plan) -> Recording {
        // `WINDDOWN_THREADS` may have overruled the number of threads.
        let _turn = self.exec.goes_one_at_a_time().then(|| self.exec.turn.lock());
        let ended_before = self.tally.lock().start();
        let driver = Driver::start(self.profile(), context, plan, HostHooks::NONE);
        if let Err(error) = crate::run::once(&Rc::new(Run::new(&driver, &self.exec, &self.provides))) {
            let text = error.to_string();
            let violation = |message| Violation::new(Rule::MISUSE.binding_leftovers(), message);
            driver.world().fail(match text.split_once('\n') {
                Some((message, detail)) => violation(message).detail(detail),
                None => violation(&text),
            });
        }
        let recording = driver.end();
        self.tally.lock().end(ended_before, &recording);
        recording
    }
}

impl Tally {
    /// Gives the number of runs that have ended.
    fn start(&mut self) -> u64 {
        self.started += 1;
        self.ended
    }

    fn end(&mut self, ended_before: u64, run: &Recording) {
        self.ended += 1;
        let was_alone = self.started == ended_before + 1;
        let failed = if was_alone { &mut self.failed_alone } else { &mut self.failed_beside_others };
        *failed += u64::from(run.failed());
    }
}
