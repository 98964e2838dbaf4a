//! A search for runs that cost seconds: one calm run, then the orderings that its driver lists, each made once.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

use super::coverage::Coverage;
use super::explore::{Finding, Verdict};
use super::lateness::stop_came_late;
use super::runner::Runner;
use crate::report::{Entry, Recurrence, story};
use crate::rule::Rule;
use crate::script::{Directive, Script};
use crate::sync::lock;
use crate::world::plan::Plan;
use crate::world::state::State;

const DEFAULT_RUNS: u64 = 40;
/// How often a failure is rerun, to say whether it recurs.
const RERUNS: u32 = 3;

type Lister = Arc<dyn Fn(&[Entry]) -> Vec<Script> + Send + Sync>;

/// What the workers of one search share. A clone starts afresh.
pub(crate) struct Listed {
    list: Lister,
    scripts: OnceLock<Vec<Script>>,
    taken: AtomicUsize,
    /// Failed runs that are still to be confirmed.
    suspects: Mutex<Vec<Suspect>>,
    /// A rerun has the machine to itself, so that neither load nor a clash with another run explains a failure.
    machine: RwLock<()>,
    failed: AtomicBool,
    /// How many runs have stopped where their script meant them to.
    swept: AtomicU64,
}

struct Suspect {
    number: u64,
    script: Script,
    first_seen: Finding,
}

struct Worker<'w, 'r> {
    shared: &'w Listed,
    runner: &'w mut Runner<'r>,
    coverage: Coverage,
    /// The story of the calm run, if this worker made it.
    story: Vec<Entry>,
    finding: Option<Finding>,
}

impl Listed {
    pub(super) fn new(list: Lister) -> Listed {
        let (scripts, taken, suspects, machine, failed, swept) = Default::default();
        Listed { list, scripts, taken, suspects, machine, failed, swept }
    }

    pub(super) fn search(&self, runner: &mut Runner<'_>) -> Verdict {
        let (most, shard) = (runner.settings.runs.unwrap_or(DEFAULT_RUNS), runner.settings.shard);
        let mut worker =
            Worker { shared: self, runner, coverage: Coverage::default(), story: Vec::new(), finding: None };
        let scripts = self.scripts.get_or_init(|| {
            worker.make(1, &Script::new());
            if worker.finding.is_none() { (self.list)(&worker.story) } else { Vec::new() }
        });
        loop {
            let index = self.taken.fetch_add(1, Relaxed);
            let number = index as u64 + 2;
            match scripts.get(index).filter(|_| number <= most && !self.failed.load(Relaxed)) {
                Some(script) if shard.owns(number - 1) => worker.make(number, script),
                Some(_) => {}
                None => break,
            }
        }
        if let Some(finding) = worker.finding {
            return Verdict::Failed(Box::new(finding));
        }
        let mut covered = worker.coverage.named(worker.runner.state());
        (covered.summary.moments_swept, covered.summary.moments) = (self.swept.load(Relaxed), scripts.len() as u64 + 1);
        Verdict::Clean(Box::new(covered))
    }
}

impl Worker<'_, '_> {
    fn make(&mut self, number: u64, script: &Script) {
        let shared = self.shared;
        let beside_others = shared.machine.read().unwrap_or_else(PoisonError::into_inner);
        if shared.failed.load(Relaxed) {
            return;
        }
        let Some(first_seen) = self.attempt_on_time(number, script) else { return self.count_pass(number) };
        lock(&shared.suspects).push(Suspect { number, script: script.clone(), first_seen });
        drop(beside_others);

        let _alone = shared.machine.write().unwrap_or_else(PoisonError::into_inner);
        let mut suspects = std::mem::take(&mut *lock(&shared.suspects));
        suspects.sort_by_key(|suspect| suspect.number);
        if !shared.failed.load(Relaxed) {
            self.finding = suspects.into_iter().find_map(|suspect| self.confirm(suspect));
            shared.failed.store(self.finding.is_some(), Relaxed);
        }
    }

    fn confirm(&mut self, Suspect { number, script, mut first_seen }: Suspect) -> Option<Finding> {
        let rule = first_seen.failure.rule;
        if rule == Rule::MISUSE || (rule == Rule::VACUOUS && number == 1) {
            return Some(first_seen);
        }
        for reruns in 1..=RERUNS {
            if let Some(mut finding) = self.attempt(number, &script) {
                finding.failure.recurrence = Some(Recurrence { recurred: 1, reruns });
                return Some(finding);
            }
        }
        first_seen.failure.recurrence = Some(Recurrence { recurred: 0, reruns: RERUNS });
        Some(first_seen)
    }

    /// As [`Worker::attempt`], but a pass proves little if the program had moved on before the stop request landed.
    fn attempt_on_time(&mut self, number: u64, script: &Script) -> Option<Finding> {
        for _ in 0..=RERUNS {
            let finding = self.attempt(number, script);
            if finding.is_some() || !stop_came_late(self.runner.state()) {
                return finding;
            }
        }
        let caveat = format!("in run {number} the program moved on before the stop request, also in {RERUNS} reruns");
        self.runner.state().caveats.push(caveat);
        None
    }

    /// Gives the failure of the run, if it has one.
    fn attempt(&mut self, number: u64, script: &Script) -> Option<Finding> {
        self.runner.post.run.store(number, Relaxed);
        let ops = self.runner.state().names.compile(script);
        let meant = joined(&self.runner.settings.script, script);
        let state = self.runner.run(&|| Plan { patient: true, narrated: true, ..Plan::following(ops.clone()) });
        (!state.violations.is_empty()).then(|| {
            let mut finding = Finding::of_run(state);
            finding.failure.runs = number;
            // The tape would pin the stop to whatever event came last, and to the time since.
            finding.failure.script = meant.or(finding.failure.script);
            finding
        })
    }

    fn count_pass(&mut self, number: u64) {
        let state = self.runner.state();
        self.shared.swept.fetch_add(stopped_as_planned(state) as u64, Relaxed);
        self.coverage.add(state, true);
        if number == 1 {
            self.story = story(state);
        }
    }
}

/// One script that does what these two do side by side, if one of them only holds and chooses.
fn joined(one: &Script, other: &Script) -> Option<Script> {
    let only_opens = |script: &Script| {
        script.directives().iter().all(|line| matches!(line, Directive::Hold(_) | Directive::Choose(..)))
    };
    let (opening, rest) = [(one, other), (other, one)].into_iter().find(|(opening, _)| only_opens(opening))?;
    Some(opening.directives().iter().chain(rest.directives()).cloned().collect())
}

fn stopped_as_planned(state: &State) -> bool {
    let stop = state.plan.ops.iter().position(|op| *op == Directive::Stop);
    let was_reached = stop.zip(state.plan.missed()).is_none_or(|(stop, missed)| missed > stop);
    state.run.stop.is_some() && was_reached && !stop_came_late(state)
}

impl Clone for Listed {
    fn clone(&self) -> Listed {
        Listed::new(self.list.clone())
    }
}

impl fmt::Debug for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listed").finish_non_exhaustive()
    }
}
