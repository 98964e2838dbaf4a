//! Set-up and tear-down around each run.
//!
//! They have a thread and a runtime of their own. So their time is not the program's, what they spawn survives a kill,
//! and the tear-down does not depend on the run's thread, which may be blocked for good.

use std::any::Any;
use std::fmt;
use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tokio::sync::oneshot;

use super::Search;
use crate::report::{Failure, Outcome};
use crate::rule::{Rule, Violation};
use crate::runtime::{Host, host, panic_message};
use crate::sync::Shared;
use crate::time::Brief;
use crate::world::{Driver, World};

type Local<T> = Pin<Box<dyn Future<Output = T>>>;

impl Search {
    /// Calls `set_up` before each run, and gives a clone of its value to the test body.
    ///
    /// The run's clock starts afterwards. Tasks that `set_up` spawns, such as a server, run on another thread until the
    /// tear-down is over. It may use real I/O only with [`Search::real_time`].
    pub fn set_up<T, F>(self, set_up: impl Fn() -> F + Send + Sync + 'static) -> Fixture<T>
    where
        T: Clone + Send + 'static,
        F: Future<Output = T> + 'static,
    {
        Fixture { search: self, set_up: Arc::new(move || Box::pin(set_up())), tear_down: Vec::new() }
    }
}

/// A search with a set-up for each run. See [`Search::set_up`].
#[must_use = "a search is made by `check` or `run`"]
pub struct Fixture<T> {
    search: Search,
    set_up: Arc<dyn Fn() -> Local<T> + Send + Sync>,
    tear_down: Vec<TearDown<T>>,
}

type TearDown<T> = Arc<dyn Fn(T) -> Local<()> + Send + Sync>;

impl<T: Clone + Send + 'static> Fixture<T> {
    /// Calls `tear_down` after each run, once the program's tasks are gone, however the run ended.
    ///
    /// A panic in it fails that run, so it may check what the program left behind. Several are called in the order in
    /// which they were added, each even if an earlier one panicked.
    pub fn tear_down<F: Future<Output = ()> + 'static>(
        mut self,
        tear_down: impl Fn(T) -> F + Send + Sync + 'static,
    ) -> Fixture<T> {
        self.tear_down.push(Arc::new(move |value| Box::pin(tear_down(value))));
        self
    }

    /// As [`Search::check`].
    pub fn check<F: Future<Output = ()>>(self, body: impl Fn(T) -> F + Send + Sync + 'static) {
        super::announce(Fixture { search: Search { is_test: true, ..self.search }, ..self }.run(body));
    }

    /// As [`Search::run`].
    pub fn run<F: Future<Output = ()>>(self, body: impl Fn(T) -> F + Send + Sync + 'static) -> Outcome {
        let (search, limit) = (self.search.clone(), self.search.settings.blocked_after);
        let stagehands = Shared::new(Stagehands::default());
        let shared = stagehands.clone();
        let execute = move |driver: &Driver, state: &mut Host| {
            let world = driver.world();
            let (ready, stagehand) = self.start(world.is_real_time());
            let slot = shared.lock().hire(stagehand);
            let value = aside(world, || ready.recv_timeout(limit));
            let value = value.unwrap_or_else(|_| Err(overdue("set-up", limit))).unwrap_or_else(|why| abandon(why));
            // A leftover task could cure, in a file or in memory, what the tear-down is there to find.
            let judges = !self.tear_down.is_empty() && !state.torn_down;
            world.with(|state| state.run.exits_at_once = judges);
            host(driver, state, &|| body(value.clone()));
            drop(value);
            let stagehand = shared.lock().at_work[slot].take();
            let Some(stagehand) = stagehand else { return };
            shared.lock().note_failure(world);
            let panics = aside(world, || stagehand.dismiss(limit)).unwrap_or_else(|why| abandon(why));
            if judges {
                world.with(|state| state.violations.extend(panics));
            }
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| search.start(Arc::new(execute))));
        let (left, failed) = stagehands.lock().close();
        // A blocked run never came back for its tear-down.
        left.into_iter().flatten().for_each(|stagehand| drop(stagehand.dismiss(limit)));
        outcome.unwrap_or_else(|panic| match panic.downcast::<Violation>() {
            Ok(why) => Failure { also: Vec::from_iter(failed), ..Failure::from(*why) }.into(),
            Err(panic) => resume_unwind(panic),
        })
    }

    fn start(&self, real_time: bool) -> (Receiver<Result<T, Violation>>, Stagehand) {
        let (set_up, tear_down) = (self.set_up.clone(), self.tear_down.clone());
        let ((give, ready), (report, panics)) = (mpsc::channel(), mpsc::channel());
        let (run_is_over, over) = oneshot::channel::<()>();
        let work = move || {
            let mut builder = tokio::runtime::Builder::new_current_thread();
            let builder = if real_time { builder.enable_all() } else { builder.enable_time() };
            let runtime = builder.build().expect("winddown: tokio could not build a runtime");
            let value = match catch_unwind(AssertUnwindSafe(|| runtime.block_on(async { set_up().await }))) {
                Ok(value) => value,
                Err(panic) => return drop(give.send(Err(panicked(Rule::SET_UP, "set-up", &*panic)))),
            };
            drop(give.send(Ok(value.clone())));
            drop(runtime.block_on(over));
            let call = |tear_down: &TearDown<T>| {
                catch_unwind(AssertUnwindSafe(|| runtime.block_on(async { tear_down(value.clone()).await }))).err()
            };
            let panics = tear_down.iter().filter_map(call).map(|panic| panicked(Rule::TEAR_DOWN, "tear-down", &*panic));
            let panics: Vec<Violation> = panics.collect();
            // The next set-up may want the same port or file.
            runtime.block_on(async move { drop(value) });
            drop(runtime);
            drop(report.send(panics));
        };
        std::thread::Builder::new().name("set-up".into()).spawn(work).expect("winddown: could not start a thread");
        (ready, Stagehand { run_is_over, panics })
    }
}

/// The thread that has set one run up, and will tear it down.
struct Stagehand {
    run_is_over: oneshot::Sender<()>,
    panics: Receiver<Vec<Violation>>,
}

impl Stagehand {
    fn dismiss(self, limit: Duration) -> Result<Vec<Violation>, Violation> {
        drop(self.run_is_over);
        self.panics.recv_timeout(limit).map_err(|_| overdue("tear-down", limit))
    }
}

#[derive(Default)]
struct Stagehands {
    at_work: Vec<Option<Stagehand>>,
    /// The first failure of a run, which a set-up that fails in a rerun must not hide.
    failed: Option<Violation>,
    closed: bool,
}

impl Stagehands {
    fn hire(&mut self, stagehand: Stagehand) -> usize {
        if self.closed {
            // Another worker's set-up has ended the search.
            resume_unwind(Box::new(()));
        }
        let slot = self.at_work.iter().position(Option::is_none).unwrap_or(self.at_work.len());
        self.at_work.resize_with(self.at_work.len().max(slot + 1), || None);
        self.at_work[slot] = Some(stagehand);
        slot
    }

    fn note_failure(&mut self, world: &World) {
        self.failed = self.failed.take().or_else(|| world.with(|state| state.violations.first().cloned()));
    }

    fn close(&mut self) -> (Vec<Option<Stagehand>>, Option<Violation>) {
        self.closed = true;
        (self.at_work.iter_mut().map(Option::take).collect(), self.failed.take())
    }
}

/// Keeps the watchdog from taking this wait for a blocked program.
fn aside<R>(world: &World, wait: impl FnOnce() -> R) -> R {
    world.with(|state| state.run.aside = true);
    let result = wait();
    world.with(|state| state.run.aside = false);
    result
}

/// Ends the whole search. Reruns and shrinking would only meet the same trouble, and slowly.
fn abandon(why: Violation) -> ! {
    resume_unwind(Box::new(why))
}

fn overdue(what: &str, limit: Duration) -> Violation {
    Violation::new(Rule::SET_UP, format!("the {what} had not finished after {}", Brief(limit)))
        .detail("If it needs longer, raise `Search::blocked_after`.")
}

fn panicked(rule: Rule, what: &str, panic: &(dyn Any + Send)) -> Violation {
    let message = panic_message(panic);
    if message.contains("but IO is disabled") {
        return Violation::new(Rule::UNSUPPORTED, format!("the {what} uses a real socket under the paused clock"))
            .detail("Run on the real clock with `Search::new().real_time()`.");
    }
    Violation::from_text(rule, &format!("the {what} panicked: {message}"))
}

impl<T> fmt::Debug for Fixture<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fixture").field("search", &self.search).finish_non_exhaustive()
    }
}
