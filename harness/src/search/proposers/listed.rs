//! For runs that cost seconds: one baseline run, then the orderings that a function derives from its story.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::{Method, OnFailure, Proposer, Reach, Trial};
use crate::model::{Directive, IdleWait, Millis, Names, Op, Plan, Recording, Script, Violation};
use crate::report::{Entry, Failure, story};
use crate::search::coverage::Coverage;
use crate::search::{Settings, Shard};

const DEFAULT_RUNS: u64 = 40;
/// A stop request that comes this long after its event may have missed its moment, and is tried again this often.
const LATE: Millis = 100;
const RETRIES: u32 = 3;

type Lister = Arc<dyn Fn(&[Entry]) -> Vec<Script> + Send + Sync>;

pub(crate) fn method(list: Lister) -> Method {
    Method::new(Reach::Sample, move |settings: &Settings, _| {
        let (list, users_script) = (list.clone(), settings.script.clone());
        let (most, shard) = (settings.runs.unwrap_or(DEFAULT_RUNS), settings.shard);
        let (scripts, taken, swept) = Default::default();
        let queue = Arc::new(Queue { list, users_script, most, shard, scripts, taken, swept });
        (0..settings.threads).map(|_| Listed { queue: queue.clone(), latest: None, caveats: Vec::new() }).collect()
    })
}

/// What the threads share. Whichever is free takes the next ordering.
struct Queue {
    list: Lister,
    users_script: Script,
    most: u64,
    shard: Shard,
    /// Set by the thread that makes the baseline run. The others wait for it.
    scripts: OnceLock<Vec<Script>>,
    taken: AtomicU64,
    /// How many runs have stopped where their script meant them to.
    swept: AtomicU64,
}

struct Listed {
    queue: Arc<Queue>,
    /// Kept until it has been run on time.
    latest: Option<Ordering>,
    caveats: Vec<String>,
}

struct Ordering {
    number: u64,
    script: Script,
    ops: Vec<Op>,
    retries: u32,
}

impl Queue {
    fn take(&self, names: &mut Arc<Names>) -> Option<Ordering> {
        let number = std::iter::repeat_with(|| self.taken.fetch_add(1, Relaxed) + 1)
            .find(|number| *number == 1 || self.shard.owns(number - 1))?;
        let script = match number {
            1 => Script::new(),
            _ => self.scripts.wait().get(number as usize - 2).filter(|_| number <= self.most)?.clone(),
        };
        Some(Ordering { number, ops: names.compile(&script), script, retries: 0 })
    }
}

impl Proposer for Listed {
    fn next(&mut self, names: &mut Arc<Names>) -> Option<Trial> {
        self.latest = self.latest.take().or_else(|| self.queue.take(names));
        let Ordering { number, ops, retries, .. } = self.latest.as_ref()?;
        let plan = Plan { idle_wait: IdleWait::Long, with_text: true, ..Plan::following(ops.clone()) };
        Some(Trial { counts: *retries == 0, ..Trial::new(*number, plan) })
    }

    fn learn(&mut self, run: &Recording) {
        let Some(latest) = self.latest.take() else { return };
        let stop = latest.ops.iter().position(|op| *op == Directive::Stop);
        if latest.number == 1 {
            self.queue.scripts.get_or_init(|| (self.queue.list)(&story(run)));
        }
        if !stop.is_some_and(|stop| came_late(&latest.ops[..stop], run)) {
            let was_reached = stop.zip(run.plan.missed).is_none_or(|(stop, missed)| missed > stop);
            self.queue.swept.fetch_add((run.stop.is_some() && was_reached) as u64, Relaxed);
        } else if latest.retries < RETRIES {
            self.latest = Some(Ordering { retries: latest.retries + 1, ..latest });
        } else {
            let number = latest.number;
            self.caveats.push(format!(
                "in run {number} the program moved on before the stop request, also in {RETRIES} reruns"
            ));
        }
    }

    fn on_failure(&self, _: &Recording) -> OnFailure {
        OnFailure::Confirm
    }

    /// The run's own deviations would tie the stop request to whatever event came last, and to the time since.
    fn annotate(&self, failure: &mut Failure, _: &Recording) {
        let meant = self.latest.as_ref().and_then(|latest| joined(&self.queue.users_script, &latest.script));
        failure.script = meant.or(failure.script.take());
    }

    fn conclude(&self, coverage: &mut Coverage) -> Result<(), Violation> {
        coverage.summary.moments = self.queue.scripts.get().map_or(0, Vec::len) as u64 + 1;
        coverage.summary.moments_swept = self.queue.swept.load(Relaxed);
        coverage.findings.caveats.extend(self.caveats.iter().cloned());
        Ok(())
    }
}

/// If the baseline run has failed, the other threads have nothing to wait for.
impl Drop for Listed {
    fn drop(&mut self) {
        if self.latest.as_ref().is_some_and(|latest| latest.number == 1) {
            self.queue.scripts.get_or_init(Vec::new);
        }
    }
}

/// Whether the lines `before` the stop request wanted it straight after some event, and a much later one came first.
fn came_late(before: &[Op], run: &Recording) -> bool {
    let events = &run.trace.events[..run.stop.as_ref().map_or(0, |stop| stop.events - 1)];
    let awaited = before.iter().rev().map_while(|op| match op {
        Directive::WaitFor(key) => events.iter().rfind(|event| key.covers(event.key)).map(|event| event.time),
        _ => None,
    });
    awaited.max().zip(events.last()).is_some_and(|(due, last)| last.time >= due + LATE)
}

/// One script that does what these two do side by side, if one of them only holds and chooses.
fn joined(one: &Script, other: &Script) -> Option<Script> {
    let only_opens = |script: &Script| {
        script.directives().iter().all(|line| matches!(line, Directive::Hold(_) | Directive::Choose(..)))
    };
    let (opening, rest) = [(one, other), (other, one)].into_iter().find(|(opening, _)| only_opens(opening))?;
    Some(opening.directives().iter().chain(rest.directives()).cloned().collect())
}
