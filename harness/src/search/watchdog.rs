//! The calling thread starts the workers, and watches for one that blocks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::explore::{self, Finding, Verdict};
use super::runner::{Execute, Runner};
use super::settings::{Settings, Shard};
use crate::report::Failure;
use crate::rule::{Rule, Violation};
use crate::sync::lock;
use crate::time::Brief;
use crate::world::World;

const GLANCE: Duration = Duration::from_millis(10);
/// As much as a main thread has, since the test body stands in for `main`.
const STACK: usize = 8 << 20;

/// What one worker shares with the watchdog.
pub(crate) struct Post {
    /// The run under way, and how many there have been.
    current: Mutex<(Option<World>, u64)>,
    /// The best account so far of a failure that is being shrunk.
    pub(crate) found: Mutex<Option<Finding>>,
    /// The number of the search's run that is under way.
    pub(crate) run: AtomicU64,
    /// No worker need make a run after this one.
    pub(crate) last_run: Arc<AtomicU64>,
}

impl Post {
    pub(crate) fn watch(&self, world: &World) {
        let mut current = lock(&self.current);
        *current = (Some(world.clone()), current.1 + 1);
    }

    /// Something that changes while the worker is well. If it is as before, the driver is told to count polls, which
    /// tells a spinning task from a blocked thread.
    fn pulse(&self, before: Option<(u64, u64)>) -> Option<(u64, u64)> {
        let (world, runs) = lock(&self.current).clone();
        world?.with(|state| {
            let pulse = (runs, state.run.beat + state.run.polls);
            if state.run.aside || (state.real_time && state.run.asleep) {
                return None;
            }
            if before == Some(pulse) {
                state.run.nudged = true;
                state.wake_driver();
            }
            Some(pulse)
        })
    }

    fn blocked(&self, limit: Duration) -> Option<Finding> {
        // A failure that was seen is reported, even if shrinking it led to a block.
        if let Some(found) = lock(&self.found).take() {
            return Some(found);
        }
        let world = lock(&self.current).0.clone()?;
        world.with(|state| {
            let violation = if state.run.asleep && state.is_live() {
                let message = format!("a `spawn_blocking` call has held the paused clock for {}", Brief(limit));
                Violation::new(Rule::UNSUPPORTED, message).detail(
                    "No virtual time passes until every such call has ended. If one is meant to last, such as a writer \
                     fed by a channel, use `#[winddown::test(real_time)]`. If not, it is stuck.",
                )
            } else {
                let message = format!("the run made no progress for {} of real time", Brief(limit));
                Violation { detail: state.unfinished(), ..Violation::new(Rule::BLOCKED, message) }
            };
            state.violations.push(violation);
            let mut finding = Finding::of_run(state);
            finding.failure.runs = self.run.load(Relaxed);
            Some(finding)
        })
    }
}

struct Worker {
    post: Arc<Post>,
    pulse: Option<(u64, u64)>,
    /// Counted in glances, so that a suspended process is not taken for a blocked one.
    silent_for: Duration,
    verdict: Option<Verdict>,
}

pub(crate) fn supervise(settings: Settings, execute: Execute) -> Verdict {
    let (settings, last_run) = (Arc::new(settings), Arc::new(AtomicU64::new(u64::MAX)));
    let (report, reports) = mpsc::channel();
    let start = |index: usize| {
        let (current, found, run) = (Mutex::default(), Mutex::default(), AtomicU64::new(0));
        let post = Arc::new(Post { current, found, run, last_run: last_run.clone() });
        let (settings, execute, report, shared) = (settings.clone(), execute.clone(), report.clone(), post.clone());
        let work = move || {
            let thread = Shard::of_thread(index, settings.threads);
            let search = || explore::work(&mut Runner::new(&settings, &execute, &shared), thread);
            let verdict = std::panic::catch_unwind(std::panic::AssertUnwindSafe(search));
            // What the closure captured is the caller's again by the time it has the verdict.
            drop(execute);
            drop(report.send((index, verdict)));
        };
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let name = format!("winddown-{:x}", STARTED.fetch_add(1, Relaxed));
        let thread = std::thread::Builder::new().name(name).stack_size(STACK);
        thread.spawn(work).expect("winddown: could not start a thread");
        Worker { post, pulse: None, silent_for: Duration::ZERO, verdict: None }
    };
    let mut workers: Vec<Worker> = (0..settings.threads).map(start).collect();
    while workers.iter().any(|worker| worker.verdict.is_none()) {
        match reports.recv_timeout(GLANCE) {
            Ok((index, Ok(verdict))) => drop(workers[index].verdict.get_or_insert(verdict)),
            Ok((_, Err(panic))) => std::panic::resume_unwind(panic),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                workers
                    .iter_mut()
                    .filter(|worker| worker.verdict.is_none())
                    .for_each(|worker| worker.glance(&settings));
            }
        }
    }
    let verdicts = workers.into_iter().filter_map(|worker| worker.verdict);
    verdicts.reduce(Verdict::merge).unwrap_or_else(|| unreachable!("there is a worker")).conclude(&settings)
}

impl Worker {
    fn glance(&mut self, settings: &Settings) {
        let pulse = self.post.pulse(self.pulse);
        self.silent_for =
            if pulse.is_some() && pulse == self.pulse { self.silent_for + GLANCE } else { Duration::ZERO };
        self.pulse = pulse;
        if self.silent_for >= settings.blocked_after {
            // The thread cannot be ended. It is left behind, and makes no further run if it ever wakes.
            self.verdict = self.post.blocked(settings.blocked_after).map(|finding| Verdict::Failed(Box::new(finding)));
            self.post.last_run.store(0, Relaxed);
        }
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Verdict {
        Verdict::Failed(Box::new(Finding { failure, story: crate::digest::Digest::EMPTY }))
    }
}
