//! Stand-in work: what a handler does, made visible to the checks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::future::{Future, IntoFuture};
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use super::Item;
use crate::model::{Rule, Shared, Site, Violation, Window, listed};
use crate::world::{Actor, InFlight, Stage, World};

/// Stands in for a handler, or wraps the real one, and records each item's start, finish, failure and cancellation.
///
/// Work that is still running when the test body returns fails the run, and so does work that the stop cancels and
/// nothing does again. Work that fails, or that the program would have cancelled anyway, is a decision: the summary
/// counts it. Its events are `name.start`, `name.finish`, `name.fail` and
/// `name.cancel`; the time that it takes is the step `name.busy`, and whether it fails is the choice `name.fail`.
#[derive(Clone, Debug)]
pub struct Work {
    actor: Actor,
    state: Shared<Jobs>,
}

/// What has become of one item's work. Nothing that happens after the exit is counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct WorkTally {
    pub started: u32,
    pub finished: u32,
    pub failed: u32,
    pub cancelled: u32,
    /// Ended by the kill of the program.
    pub killed: u32,
}

impl WorkTally {
    /// How many runs of the work have not ended.
    pub fn running(&self) -> u32 {
        self.started - self.finished - self.failed - self.cancelled - self.killed
    }
}

/// A change in one item's work. See [`Work::watch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum WorkEvent {
    Started,
    Finished,
    Failed,
    Cancelled,
}

/// The error of stand-in work that the search made fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkFailed;

impl fmt::Display for WorkFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the stand-in work failed")
    }
}

impl std::error::Error for WorkFailed {}

type Watcher = Arc<dyn Fn(&Item, WorkEvent, WorkTally) + Send + Sync>;

struct Jobs {
    takes: Window,
    may_fail: bool,
    must_finish: bool,
    may_be_cut_off: bool,
    /// Each item's number in the trace, and its tally.
    items: BTreeMap<Item, (u64, WorkTally)>,
    /// Those that the stop has cancelled, and that have not been done since.
    lost: BTreeSet<Item>,
    /// Those that a task was about to start at the exit, with their numbers.
    too_late: BTreeMap<Item, u64>,
    watchers: Vec<Watcher>,
}

impl fmt::Debug for Jobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.fmt(f)
    }
}

impl Work {
    /// Work that takes from 1 ms to 1 s, and succeeds.
    #[track_caller]
    pub fn new(name: &str) -> Work {
        Work::of(World::current().actor(name))
    }

    /// The same for a fake, which has an actor for it.
    pub fn of(actor: Actor) -> Work {
        let takes = Window::millis(1, 1000);
        let jobs = Jobs {
            takes,
            may_fail: false,
            must_finish: false,
            may_be_cut_off: false,
            items: BTreeMap::new(),
            lost: BTreeSet::new(),
            too_late: BTreeMap::new(),
            watchers: Vec::new(),
        };
        let work = Work { actor, state: Shared::new(jobs) };
        let (judged, killed) = (work.clone(), work.state.clone());
        work.actor.world().on(Stage::Settled, move || judged.judge());
        work.actor.world().on(Stage::Kill, move || {
            for (_, tally) in killed.lock().items.values_mut() {
                tally.killed += tally.running();
            }
        });
        work
    }

    /// Sets how long [`Work::run`] takes.
    #[track_caller]
    pub fn takes(self, window: impl Into<Window>) -> Work {
        self.state.lock().takes = window.into();
        self
    }

    /// Lets the search make [`Work::run`] fail.
    pub fn may_fail(self) -> Work {
        self.state.lock().may_fail = true;
        self
    }

    /// Fails a run that starts an item and never finishes it, whatever the reason.
    pub fn must_finish(self) -> Work {
        self.state.lock().must_finish = true;
        self
    }

    /// Lets the stop cancel work, and the exit cut it off: for work that may be lost, or that something else will redo.
    pub fn may_be_cut_off(self) -> Work {
        self.state.lock().may_be_cut_off = true;
        self
    }

    /// Does the work for `item`, which takes a searched time.
    #[track_caller]
    pub fn run<I: Into<Item>>(&self, item: I) -> impl Future<Output = Result<(), WorkFailed>> + Send + use<I> {
        let (work, item, site) = (self.clone(), item.into(), Location::caller());
        async move {
            let job = Job::start(work, item, site);
            let (actor, (takes, may_fail)) = (&job.work.actor, job.work.settings());
            actor.step("busy", takes).item(job.number).wait().await;
            let result = if may_fail && actor.fault("fail", 1) == 1 { Err(WorkFailed) } else { Ok(()) };
            job.end(result.is_ok());
            result
        }
    }

    /// Records `future` as the work for `item`.
    #[track_caller]
    pub fn wrap<I: Into<Item>, F: IntoFuture>(
        &self,
        item: I,
        future: F,
    ) -> impl Future<Output = F::Output> + use<I, F> {
        self.record(item.into(), future.into_future(), |_| true)
    }

    /// As [`Work::wrap`], where an `Err` is work that failed.
    #[track_caller]
    pub fn try_wrap<I: Into<Item>, F: IntoFuture<Output = Result<T, E>>, T, E>(
        &self,
        item: I,
        future: F,
    ) -> impl Future<Output = Result<T, E>> + use<I, F, T, E> {
        self.record(item.into(), future.into_future(), Result::is_ok)
    }

    /// What has become of `item` so far.
    pub fn tally(&self, item: impl Into<Item>) -> WorkTally {
        self.state.lock().items.get(&item.into()).map(|(_, tally)| *tally).unwrap_or_default()
    }

    /// Calls `watcher` at each change, with the tally after it. A fake uses this to judge its own items.
    pub fn watch(&self, watcher: impl Fn(&Item, WorkEvent, WorkTally) + Send + Sync + 'static) {
        self.state.lock().watchers.push(Arc::new(watcher));
    }

    #[track_caller]
    fn record<F: Future>(
        &self,
        item: Item,
        future: F,
        succeeded: fn(&F::Output) -> bool,
    ) -> impl Future<Output = F::Output> + use<F> {
        let (work, site) = (self.clone(), Location::caller());
        async move {
            let job = Job::start(work, item, site);
            let output = future.await;
            job.end(succeeded(&output));
            output
        }
    }

    fn settings(&self) -> (Window, bool) {
        let state = self.state.lock();
        (state.takes, state.may_fail)
    }

    fn judge(&self) {
        let mut state = self.state.lock();
        // A watcher may hold this work, and the run is as good as over.
        let _watchers = std::mem::take(&mut state.watchers);
        let name = self.actor.name();
        let report = |what: &str, applies: &dyn Fn(&Item, &WorkTally) -> bool| {
            let mut items = state.items.iter().filter(|(item, (_, tally))| applies(item, tally)).peekable();
            let (_, (number, _)) = *items.peek()?;
            let message = format!("{name} on {} {what}", listed(items.map(|(item, _)| item), 6));
            Some(Violation::new(Rule::WORK_CUT_OFF, message).about(*number))
        };
        let running = report("was still running when the test body returned", &|_, tally| {
            tally.running() > 0 && !state.may_be_cut_off
        });
        let unfinished =
            || report("was started, and never finished", &|_, tally| tally.finished == 0 && state.must_finish);
        let lost =
            || report("was cancelled by the stop, and nothing did it again", &|item, _| state.lost.contains(item));
        let too_late = || {
            let (item, number) = state.too_late.first_key_value().filter(|_| !state.may_be_cut_off)?;
            Some(
                Violation::new(
                    Rule::WORK_CUT_OFF,
                    format!("{name} on {item} was about to start when the test body returned"),
                )
                .about(*number),
            )
        };
        if let Some(violation) = running.or_else(unfinished).or_else(lost).or_else(too_late) {
            self.actor.world().fail(violation);
        }
    }
}

/// One run of the work. Dropped before its end, it was cancelled.
struct Job {
    work: Work,
    item: Item,
    number: u64,
    site: Site,
    /// Whether the start was counted, and the epoch that it was in.
    counted: Option<u32>,
    /// How often the item had been finished at the start. Another attempt may finish it meanwhile.
    finished: u32,
    since: Duration,
    end: WorkEvent,
    _in_flight: InFlight,
}

impl Job {
    fn start(work: Work, item: Item, site: Site) -> Job {
        let world = work.actor.world();
        let counted = (world.is_live() && !world.has_exited()).then(|| world.epoch());
        let (number, finished) = {
            let items = &work.state.lock().items;
            let next = if let Item::Number(number) = item { number } else { items.len() as u64 };
            items.get(&item).map_or((next, 0), |(number, tally)| (*number, tally.finished))
        };
        if world.has_exited() {
            work.state.lock().too_late.insert(item.clone(), number);
        }
        let (in_flight, since) = (work.actor.in_flight("", Some(site)), world.now());
        let job = Job {
            work,
            item,
            number,
            site,
            counted,
            finished,
            since,
            end: WorkEvent::Cancelled,
            _in_flight: in_flight,
        };
        job.note(WorkEvent::Started);
        job
    }

    fn end(mut self, succeeded: bool) {
        self.end = if succeeded { WorkEvent::Finished } else { WorkEvent::Failed };
    }

    fn note(&self, event: WorkEvent) {
        let actor = &self.work.actor;
        let (name, verb, decision) = match event {
            WorkEvent::Started => ("start", "starts", None),
            WorkEvent::Finished => ("finish", "finishes", None),
            WorkEvent::Failed => ("fail", "fails", Some("failed")),
            WorkEvent::Cancelled => ("cancel", "abandons", Some("cancelled")),
        };
        actor.event(name).item(self.number).at(self.site).say(|| format!("{verb} {} on {}", actor.name(), self.item));
        // A cancellation may take effect just after the exit. Nothing else may.
        let too_late = event != WorkEvent::Cancelled && actor.world().has_exited();
        if too_late || self.counted != Some(actor.world().epoch()) {
            return;
        }
        if let Some(decision) = decision {
            actor.count(decision);
        }
        let mut state = self.work.state.lock();
        let (_, tally) = state.items.entry(self.item.clone()).or_insert((self.number, WorkTally::default()));
        *match event {
            WorkEvent::Started => &mut tally.started,
            WorkEvent::Finished => &mut tally.finished,
            WorkEvent::Failed => &mut tally.failed,
            WorkEvent::Cancelled => &mut tally.cancelled,
        } += 1;
        let (tally, watchers) = (*tally, state.watchers.clone());
        match event {
            WorkEvent::Started => {}
            WorkEvent::Finished | WorkEvent::Failed => drop(state.lost.remove(&self.item)),
            WorkEvent::Cancelled => {
                if !state.may_be_cut_off && tally.finished == self.finished && actor.is_ended_by_stop(self.since) {
                    state.lost.insert(self.item.clone());
                }
            }
        }
        drop(state);
        for watcher in watchers {
            watcher(&self.item, event, tally);
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if self.work.actor.world().is_live() {
            let panicked = std::thread::panicking() && self.end == WorkEvent::Cancelled;
            self.note(if panicked { WorkEvent::Failed } else { self.end });
        }
    }
}
