//! Makes one run after another on a worker's host, and keeps what lives for the whole search.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::budget::{self, Budget};
use super::random_ids::IdFinder;
use super::verdict::Counterexample;
use super::{Settings, control};
use crate::hosts::Host;
use crate::model::{Context, Cost, Plan, Profile, Recording};

/// What the workers of one search share.
pub(super) struct Team {
    last_needed: AtomicU64,
    machine: RwLock<()>,
}

impl Default for Team {
    fn default() -> Team {
        Team { last_needed: AtomicU64::new(u64::MAX), machine: RwLock::default() }
    }
}

impl Team {
    /// Once a run has failed, later ones cannot change the verdict.
    pub(super) fn needs(&self, run: u64) -> bool {
        run <= self.last_needed.load(Relaxed)
    }

    pub(super) fn end_after(&self, run: u64) {
        self.last_needed.fetch_min(run, Relaxed);
    }

    pub(super) fn share_machine(&self) -> RwLockReadGuard<'_, ()> {
        self.machine.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs that cost seconds are confirmed alone, so that neither load nor a clash with another explains a failure.
    pub(super) fn take_machine(&self, profile: &Profile) -> Option<RwLockWriteGuard<'_, ()>> {
        (profile.cost == Cost::Seconds).then(|| self.machine.write().unwrap_or_else(PoisonError::into_inner))
    }
}

/// What the watchdog reports, should the worker block.
#[derive(Default)]
pub(super) struct WorkerStatus {
    /// The number of the search's run that is under way.
    pub(super) run: AtomicU64,
    /// The best account so far of a failure that is being looked into.
    pub(super) best: Mutex<Option<Counterexample>>,
}

pub(super) struct Runner<'a> {
    pub(super) settings: &'a Settings,
    pub(super) team: &'a Team,
    pub(super) status: &'a WorkerStatus,
    pub(super) profile: Profile,
    pub(super) budget: Budget,
    host: Box<dyn Host + Send>,
    pub(super) context: Context,
    pub(super) ids: IdFinder,
    /// By kind, the most options that the search's [`KnownNames`](super::KnownNames) have heard of from this worker.
    told: Vec<usize>,
    /// What the runs so far have cost.
    pub(super) spent: u64,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        host: Box<dyn Host + Send>,
        team: &'a Team,
        status: &'a WorkerStatus,
    ) -> Runner<'a> {
        let (expectations, without_fast_paths) = (settings.expectations.clone(), settings.without_fast_paths);
        let mut context = Context { expectations, without_fast_paths, ..Context::default() };
        context.script = context.names.compile(&settings.script);
        let (profile, budget) = (host.profile(), Budget::of(&host.profile()));
        Runner {
            settings,
            team,
            status,
            profile,
            budget,
            host,
            context,
            ids: IdFinder::default(),
            told: Vec::new(),
            spent: 0,
        }
    }

    /// Makes the run that `plan` asks for. If it fails for something that happens with no stop request too, the run is made
    /// again with that knowledge.
    pub(super) fn run(&mut self, plan: &Plan) -> Recording {
        let run = self.run_once(plan);
        if !run.failed() {
            return run;
        }
        let script = std::mem::take(&mut self.context.script);
        let own = control::happens_anyway(&run, |control| self.run_once(control));
        self.context.script = script;
        let Some(own) = own else { return run };
        self.context.happens_anyway.extend(own);
        self.run_once(plan)
    }

    fn run_once(&mut self, plan: &Plan) -> Recording {
        let mut run = self.host.run(&self.context, plan);
        self.spent += budget::work(&run);
        if let Some(known) = &self.settings.known_names {
            known.add(&run, &mut self.told);
        }
        self.context.learn(&mut run);
        self.ids.learn(&run, &mut self.context.names);
        run
    }

    pub(super) fn caveat(&mut self, caveat: String) {
        Arc::make_mut(&mut self.context.findings).caveats.push(caveat);
    }

    /// Says whether there were any.
    pub(super) fn forget_runs_with_random_ids(&mut self) -> bool {
        let found = std::mem::take(&mut self.ids.has_found);
        if found {
            self.context.findings = Arc::default();
            self.team.last_needed.store(u64::MAX, Relaxed);
        }
        found
    }
}
