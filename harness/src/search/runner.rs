//! Makes one run after another on a worker thread.

use std::sync::Arc;

use super::settings::{Mode, Settings};
use super::watchdog::Post;
use crate::digest::Digest;
use crate::runtime::{Host, SpinPolicy};
use crate::world::coins::Coins;
use crate::world::names::Op;
use crate::world::plan::Plan;
use crate::world::state::State;
use crate::world::{Driver, World};

/// Under the paused clock one is enough. On the real one, a run may differ from the last.
const MOST_CONTROLS: usize = 3;

pub(crate) type Execute = Arc<dyn Fn(&Driver, &mut Host) + Send + Sync>;

pub(crate) struct Runner<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) post: &'a Post,
    execute: &'a Execute,
    /// Away in a world during a run.
    state: Option<Box<State>>,
    pub(super) script: Vec<Op>,
    /// What the census has been told.
    counted: Vec<usize>,
    spin: SpinPolicy,
    spin_failure_confirmed: bool,
    /// The cost of the runs so far.
    pub(crate) beats: u64,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(settings: &'a Settings, execute: &'a Execute, post: &'a Post) -> Runner<'a> {
        let mut state = State::new(settings.real_time);
        let script = state.names.compile(&settings.script);
        let (spin, state) = (SpinPolicy::Unexpected, Some(state));
        Runner {
            settings,
            post,
            execute,
            state,
            script,
            counted: Vec::new(),
            spin,
            spin_failure_confirmed: false,
            beats: 0,
        }
    }

    /// What the latest run left.
    pub(crate) fn state(&mut self) -> &mut State {
        self.state.as_mut().expect("no run is under way")
    }

    /// Makes the run that `plan` gives. One that spins may be made more than once.
    pub(crate) fn run(&mut self, plan: &dyn Fn() -> Plan) -> &mut State {
        self.run_tossing(None, plan)
    }

    /// Given a `round`, the coins that the plan leaves open are tossed, differently in each round.
    pub(crate) fn run_tossing(&mut self, round: Option<u64>, plan: &dyn Fn() -> Plan) -> &mut State {
        self.state().anyway.clear();
        for _ in 0..MOST_CONTROLS {
            self.judge(round, plan);
            if !self.control() {
                return self.state();
            }
        }
        self.judge(round, plan);
        self.state()
    }

    /// Says whether the latest run failed for something that happens without the stop request too. If not, that run is
    /// the latest again.
    fn control(&mut self) -> bool {
        let state = self.state();
        let Some(plan) = state.control_plan() else { return false };
        let mut control = State::new(state.real_time);
        std::mem::swap(&mut control.names, &mut state.names);
        let mut failed = self.state.replace(control).expect("no run is under way");
        let script = std::mem::take(&mut self.script);
        self.run_steadily(None, true, &plan);
        self.script = script;
        let control = self.state();
        let known = failed.anyway.len();
        failed.anyway.extend(failed.effects.iter().filter(|effect| control.had(**effect)));
        std::mem::swap(&mut control.names, &mut failed.names);
        self.state.insert(failed).anyway.len() > known
    }

    /// A tear-down must not see what leftover tasks do, and other checks must. So a run with both is made once for each.
    fn judge(&mut self, round: Option<u64>, plan: &dyn Fn() -> Plan) {
        self.run_steadily(round, false, plan);
        if self.state().violations.is_empty() && self.state().run.leftovers_unseen {
            self.run_steadily(round, true, plan);
        }
    }

    fn run_steadily(&mut self, round: Option<u64>, torn_down: bool, plan: &dyn Fn() -> Plan) {
        let seed = round.map(|round| Digest::EMPTY.with(self.settings.seed).with(round).0);
        let enumerated = seed.is_some() && matches!(self.settings.mode, Mode::Exhaustive(_));
        let mut confirming = false;
        loop {
            self.state().coins = Coins { tosser: seed.map(fastrand::Rng::with_seed), enumerated };
            let spun = self.attempt(plan(), torn_down);
            let failed = !self.state().violations.is_empty();
            self.spin = match self.spin {
                SpinPolicy::Unexpected if spun => SpinPolicy::Eager,
                SpinPolicy::Eager if spun && failed && !self.spin_failure_confirmed => {
                    confirming = true;
                    SpinPolicy::Patient
                }
                // The failure is real, and the cheaper policy will do for shrinking it.
                SpinPolicy::Patient if confirming && failed => {
                    self.spin_failure_confirmed = true;
                    SpinPolicy::Eager
                }
                _ => return,
            };
        }
    }

    fn attempt(&mut self, plan: Plan, torn_down: bool) -> bool {
        let mut state = self.state.take().expect("no run is under way");
        state.begin(self.script.clone(), plan);
        let driver = Driver(World::new(state));
        self.post.watch(driver.world());
        let mut host = Host { spin: self.spin, spun: false, torn_down };
        self.settings.expectations.iter().for_each(|expected| expected.clone().apply(driver.world()));
        (self.execute)(&driver, &mut host);
        driver.finish();
        let state = driver.world().retire();
        self.beats += state.run.beat + state.run.polls / 2 + 1;
        self.settings.census.iter().for_each(|census| census.add(&state, &mut self.counted));
        self.state = Some(state);
        host.spun
    }
}
