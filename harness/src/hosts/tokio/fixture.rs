//! Set-up and tear-down around each run.
//!
//! They have a thread and a runtime of their own. So their time is not the program's, what they spawn survives a kill,
//! and the tear-down does not depend on the run's thread, which may be blocked for good.

use std::any::Any;
use std::collections::HashMap;
use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::ThreadId;
use std::time::Duration;

use tokio::sync::oneshot;

use super::UNPAUSED;
use super::test_body::Leftovers;
use super::{Attempt, panics};
use crate::hosts::panic_hook;
use crate::model::{Brief, Recording, Rule, Shared, Violation};

type TearDown<T> = Arc<dyn Fn(T) -> Local<()> + Send + Sync>;
type Local<T> = Pin<Box<dyn Future<Output = T>>>;

pub(crate) struct Callbacks<T> {
    pub(crate) set_up: Arc<dyn Fn() -> Local<T> + Send + Sync>,
    pub(crate) tear_down: Vec<TearDown<T>>,
}

/// The fixtures of one search. Trouble with one ends the whole search, by a panic that carries the [`Violation`].
pub(crate) struct Fixtures<T> {
    callbacks: Callbacks<T>,
    /// For a set-up or a tear-down.
    limit: Duration,
    state: Shared<InUse>,
}

#[derive(Default)]
struct InUse {
    /// By the worker whose run they serve.
    threads: HashMap<ThreadId, FixtureThread>,
    /// The first failure of a run, which a set-up that fails in a rerun must not hide.
    failed: Option<Violation>,
    closed: bool,
}

/// The thread that has set one run up, and will tear it down.
struct FixtureThread {
    run_is_over: oneshot::Sender<()>,
    panics: Receiver<Vec<Violation>>,
}

impl<T: Clone + Send + 'static> Fixtures<T> {
    pub(crate) fn new(callbacks: Callbacks<T>, limit: Duration) -> Fixtures<T> {
        Fixtures { callbacks, limit, state: Shared::default() }
    }

    /// A leftover task could cure, in a file or in memory, what a tear-down is there to find. So the tear-down judges a
    /// run with no poll after the exit, and if another check wants to see those tasks, the run is made again for it.
    pub(crate) fn run<F: Future<Output = ()>>(&self, attempt: &mut Attempt<'_>, body: &impl Fn(T) -> F) -> Recording {
        attempt.leftovers = if self.callbacks.tear_down.is_empty() { Leftovers::MayRun } else { Leftovers::MustNotRun };
        let run = self.with_fixture(attempt, body);
        if run.failed() || attempt.leftovers != Leftovers::Unseen {
            return run;
        }
        attempt.leftovers = Leftovers::MayRun;
        self.with_fixture(attempt, body)
    }

    /// Tears down what a blocked run never came back for. Gives the first failure that any run had.
    pub(crate) fn close(&self) -> Option<Violation> {
        let InUse { threads, failed, .. } =
            std::mem::replace(&mut *self.state.lock(), InUse { closed: true, ..InUse::default() });
        threads.into_values().for_each(|thread| drop(self.tear_down(thread)));
        failed
    }

    fn with_fixture<F: Future<Output = ()>>(&self, attempt: &mut Attempt<'_>, body: &impl Fn(T) -> F) -> Recording {
        let (worker, mut state) = (std::thread::current().id(), self.state.lock());
        if state.closed {
            // Another worker's set-up has ended the search.
            resume_unwind(Box::new(()));
        }
        let (ready, thread) = self.start(attempt.profile.has_unseen_io);
        state.threads.insert(worker, thread);
        drop(state);
        let value = ready
            .recv_timeout(self.limit)
            .unwrap_or_else(|_| Err(self.overdue("set-up")))
            .unwrap_or_else(|why| abandon(why));
        let mut run = attempt.run(move || body(value.clone()));
        let thread = self.state.lock().threads.remove(&worker);
        let torn_down = thread.map_or(Ok(Vec::new()), |thread| self.tear_down(thread));
        if attempt.leftovers != Leftovers::MayRun {
            run.verdict.violations.extend(torn_down.iter().flatten().cloned());
        }
        let mut state = self.state.lock();
        state.failed = state.failed.take().or_else(|| run.verdict.violations.first().cloned());
        torn_down.map_or_else(|why| abandon(why), |_| run)
    }

    fn tear_down(&self, thread: FixtureThread) -> Result<Vec<Violation>, Violation> {
        drop(thread.run_is_over);
        thread.panics.recv_timeout(self.limit).map_err(|_| self.overdue("tear-down"))
    }

    fn overdue(&self, what: &str) -> Violation {
        Violation::new(Rule::SET_UP, format!("the {what} had not finished after {}", Brief(self.limit)))
            .detail("If it needs longer, raise `Search::blocked_after`.")
    }

    fn start(&self, has_io: bool) -> (Receiver<Result<T, Violation>>, FixtureThread) {
        let (set_up, tear_down) = (self.callbacks.set_up.clone(), self.callbacks.tear_down.clone());
        let ((give, ready), (report, panics)) = (mpsc::channel(), mpsc::channel());
        let (run_is_over, over) = oneshot::channel::<()>();
        let work = move || {
            let mut builder = tokio::runtime::Builder::new_current_thread();
            let builder = if has_io { builder.enable_all() } else { builder.enable_time() };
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
        (ready, FixtureThread { run_is_over, panics })
    }
}

/// Reruns and shrinking would only meet the same trouble, and slowly.
fn abandon(why: Violation) -> ! {
    resume_unwind(Box::new(why))
}

fn panicked(rule: Rule, what: &str, panic: &(dyn Any + Send)) -> Violation {
    let message = panic_hook::message(panic);
    if panics::needs_io(message) {
        return Violation::new(Rule::UNSUPPORTED, format!("the {what} uses a real socket under the paused clock"))
            .detail(format!("Use {UNPAUSED}."));
    }
    Violation::from_text(rule, &format!("the {what} panicked: {message}"))
}
