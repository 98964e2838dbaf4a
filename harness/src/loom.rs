//! The checks inside a [loom](https://docs.rs/loom) model, for shutdown flags and counters built on atomics.

use std::collections::BTreeSet;
use std::io::Write;
use std::panic::{AssertUnwindSafe, PanicHookInfo, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;

use ::loom::model::Builder;

use crate::report::Failure;
use crate::report::source_line;
use crate::rule::{Rule, Violation};
use crate::runtime::{context, panic_message, panics};
use crate::sync::Shared;
use crate::world::names::Kind;
use crate::world::progress::Phase;
use crate::world::state::State;
use crate::world::strategy::Pace;
use crate::world::{Boundary, Driver, Next, World};

/// Runs `body` under `loom::model`, where it may use [`Ledger`](crate::Ledger), [`CloseCheck`](crate::CloseCheck),
/// `Guarded`, `Collector`, [`mark`](crate::mark) and the expectations.
///
/// Each call on one of them lets loom switch threads, and orders no memory. The program exits when `body` returns.
///
/// # Panics
/// With the report, if an execution fails.
pub fn model(body: impl Fn() + Send + Sync + 'static) {
    match run(&Builder::new(), body) {
        Ok(executions) => println!("winddown: passed {executions} loom executions"),
        Err(failure) => failure.raise(),
    }
}

/// As [`model`], within the bounds of `builder`. Gives the number of executions, or the failure.
pub fn run(builder: &Builder, body: impl Fn() + Send + Sync + 'static) -> Result<u64, Box<Failure>> {
    let executions = Shared::new(Executions::default());
    let shared = executions.clone();
    panics::catch();
    let outside = context::set(None);
    let checked = catch_unwind(AssertUnwindSafe(|| {
        builder.check(move || {
            // Threads may outlive the body, so an execution is judged only when the next begins.
            let begun = shared.lock().begin();
            let Some(driver) = begun else { resume_unwind(Box::new(())) };
            body();
            driver.world().checkpoint();
            driver.exit();
            while driver.world().with(|state| state.run.phase == Phase::Settling)
                && driver.next(Boundary::Idle, 1) != Next::Over
            {}
        });
    }));
    context::set(outside);
    let mut executions = executions.lock();
    executions.judge();
    match (executions.failure.take().or_else(|| executions.unreached()), checked) {
        (Some(failure), _) => Err(failure),
        (None, Err(panic)) => resume_unwind(panic),
        (None, Ok(())) => Ok(executions.count),
    }
}

/// Turns a panic into the execution's failure.
pub(crate) fn record(world: &World, info: &PanicHookInfo<'_>) {
    let place = info.location().map(|at| format!(" at {}", source_line(at))).unwrap_or_default();
    let violation = match panic_message(info.payload()) {
        message if message.starts_with("deadlock") => Violation::new(Rule::HANG, "every thread waits for another"),
        message => Violation::from_text(Rule::PANIC, &format!("a thread panicked{place}: {message}")),
    };
    let is_panic = |known: &Violation| known.rule == Rule::HANG || known.rule == Rule::PANIC;
    if !world.with(|state| state.violations.iter().any(is_panic)) {
        return world.with(|state| state.violations.push(violation));
    }
    // After a deadlock, the destructor of loom's `Arc` panics too, which aborts the process with its captured output.
    if world.is_live()
        && let Err(failure) = Driver(world.clone()).verdict()
    {
        let _ = writeln!(std::io::stderr(), "\n{failure}\n\nA second panic followed{place}, and may abort the test.");
    }
}

#[derive(Default)]
struct Executions {
    count: u64,
    current: Option<Driver>,
    /// Kept from one execution to the next, with its names and goals.
    state: Option<Box<State>>,
    reached: BTreeSet<Kind>,
    failure: Option<Box<Failure>>,
}

impl Executions {
    /// `None` if the last execution failed.
    fn begin(&mut self) -> Option<Driver> {
        self.judge();
        if self.failure.is_some() {
            return None;
        }
        let driver = Driver::solo(self.state.take().unwrap_or_else(|| State::new(false)), Pace::default());
        driver.name_tasks_with(thread_name);
        // Stores to one place conflict, so loom tries them in every order. Nothing loads it, so not even a fence can
        // make one of them synchronise.
        let meeting_point = ::loom::sync::atomic::AtomicBool::new(false);
        driver.world().interleave_with(move || meeting_point.store(true, Relaxed));
        // loom's threads all run on this one.
        context::set(Some(driver.world().clone()));
        self.count += 1;
        Some(self.current.insert(driver).clone())
    }

    fn judge(&mut self) {
        let Some(driver) = self.current.take() else { return };
        self.failure = driver.verdict().err();
        if let Some(failure) = &mut self.failure {
            failure.notes.push(format!("found in loom's execution {}", self.count));
        }
        let state = self.state.insert(driver.world().retire());
        self.reached.extend(state.trace.events.iter().map(|event| event.key.kind));
    }

    fn unreached(&self) -> Option<Box<Failure>> {
        let goal = self.state.as_ref()?.goals.iter().find(|goal| !self.reached.contains(&goal.kind))?;
        Some(Box::new(goal.otherwise.clone().into()))
    }
}

fn thread_name() -> Option<String> {
    if std::thread::panicking() || !World::try_current()?.is_live() {
        return None;
    }
    let thread = ::loom::thread::current();
    let number: String = format!("{:?}", thread.id()).chars().filter(char::is_ascii_digit).collect();
    Some(match thread.name() {
        Some(name) => name.to_owned(),
        None if number == "0" => "test".into(),
        None => format!("thread {number}"),
    })
}
