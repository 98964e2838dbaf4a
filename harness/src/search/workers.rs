//! Starts a thread for each proposer. The calling thread stays behind as the watchdog, for a worker that blocks.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use super::runner::{Runner, Team, WorkerStatus};
use super::verdict::{Counterexample, Verdict};
use super::{Settings, Shard, trials};
use crate::hosts::{Hosts, Monitor, Pulse};
use crate::model::lock;
use crate::report::Summary;

const GLANCE: Duration = Duration::from_millis(10);
/// As much as a main thread has, since the test body stands in for `main`.
const STACK: usize = 8 << 20;

/// Makes the search, with a host of its own for each thread.
pub(crate) fn search(mut settings: Settings, hosts: &Hosts) -> Result<Summary, Box<Counterexample>> {
    let method = settings.method();
    if !method.is_divisible() {
        (settings.threads, settings.shard) = (1, Shard::WHOLE);
    }
    let proposers = method.proposers(&settings, &hosts().profile());
    let (settings, team, (report, reports)) = (Arc::new(settings), Arc::new(Team::default()), mpsc::channel());
    let start = |(index, proposer)| {
        let (host, status) = (hosts(), Arc::new(WorkerStatus::default()));
        let worker = Worker {
            monitor: host.monitor(),
            status: status.clone(),
            pulse: None,
            silent_for: Duration::ZERO,
            verdict: None,
        };
        let (settings, team, report) = (settings.clone(), team.clone(), report.clone());
        let work = move || {
            // The host is dropped first, so what the test body captured is the caller's again when it has the verdict.
            let work = || trials::run_worker(&mut Runner::new(&settings, host, &team, &status), proposer, index);
            drop(report.send((index, catch_unwind(AssertUnwindSafe(work)))));
        };
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let thread = std::thread::Builder::new().name(format!("winddown-{:x}", STARTED.fetch_add(1, Relaxed)));
        thread.stack_size(STACK).spawn(work).expect("winddown: could not start a thread");
        worker
    };
    let mut workers: Vec<Worker> = proposers.into_iter().enumerate().map(start).collect();
    while workers.iter().any(|worker| worker.verdict.is_none()) {
        match reports.recv_timeout(GLANCE) {
            Ok((index, Ok(verdict))) => drop(workers[index].verdict.get_or_insert(verdict)),
            Ok((_, Err(panic))) => resume_unwind(panic),
            Err(_) => workers.iter_mut().for_each(|worker| worker.glance(settings.blocked_after, &team)),
        }
    }
    match workers.into_iter().filter_map(|worker| worker.verdict).reduce(Verdict::merge) {
        Some(Verdict::Failed(counterexample)) => Err(counterexample),
        Some(Verdict::Clean(coverage)) => coverage.conclude(&settings).map_err(|failure| (*failure).into()),
        None => unreachable!("there is a worker"),
    }
}

struct Worker {
    monitor: Option<Monitor>,
    status: Arc<WorkerStatus>,
    pulse: Option<Pulse>,
    /// Counted in glances, so that a suspended process is not taken for a blocked one.
    silent_for: Duration,
    verdict: Option<Verdict>,
}

impl Worker {
    fn glance(&mut self, limit: Duration, team: &Team) {
        let (Some(monitor), None) = (&self.monitor, &self.verdict) else { return };
        let pulse = monitor.pulse(self.pulse);
        self.silent_for =
            if pulse.is_some() && pulse == self.pulse { self.silent_for + GLANCE } else { Duration::ZERO };
        self.pulse = pulse;
        if self.silent_for >= limit {
            // A failure that was seen is reported, even if shrinking it led to the block.
            let seen = lock(&self.status.best).take();
            let blocked = || monitor.give_up(limit).map(|run| Counterexample::of(&run, self.status.run.load(Relaxed)));
            self.verdict = seen.or_else(blocked).map(|found| Verdict::Failed(Box::new(found)));
            // The thread cannot be ended. It is left behind, and starts no further run if it ever wakes.
            self.verdict.iter().for_each(|_| team.end_after(self.status.run.load(Relaxed)));
        }
    }
}
