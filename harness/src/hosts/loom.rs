//! The checks inside a [loom](https://docs.rs/loom) model, for shutdown flags and counters built on atomics.

use std::any::Any;
use std::collections::BTreeSet;
use std::io::Write;
use std::panic::{AssertUnwindSafe, PanicHookInfo, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ::loom::model::Builder;

use super::{Host, panic_hook};
use crate::model::{Context, Kind, Plan, Profile, Recording, Rule, Shared, Violation, source_line};
use crate::report::Failure;
use crate::world::{Boundary, Driver, Entered, HostHooks, World, set_current};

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
    let mut host = Model { builder, body: Arc::new(body), executions: Shared::default(), panic: None };
    let last = host.run(&Context::default(), &Plan { with_text: true, ..Plan::following(Vec::new()) });
    let Executions { count, reached, .. } = &*host.executions.lock();
    Failure::of_standalone(&last)?;
    match (last.findings.goals.iter().find(|goal| !reached.contains(&goal.kind)), host.panic) {
        (Some(goal), _) => Err(Box::new(goal.otherwise.clone().into())),
        (None, Some(panic)) => resume_unwind(panic),
        (None, None) => Ok(*count),
    }
}

/// loom orders the threads itself, so a run is every execution up to the first that fails. Its recording is the last one's.
struct Model<'a> {
    builder: &'a Builder,
    body: Arc<dyn Fn() + Send + Sync>,
    executions: Shared<Executions>,
    panic: Option<Box<dyn Any + Send>>,
}

impl Host for Model<'_> {
    fn profile(&self) -> Profile {
        Profile::STANDALONE
    }

    fn run(&mut self, context: &Context, plan: &Plan) -> Recording {
        panic_hook::install();
        let _outside = Entered::new(None);
        *self.executions.lock() = Executions { context: context.clone(), ..Executions::default() };
        let (executions, body, shared_plan) = (self.executions.clone(), self.body.clone(), Shared::new(plan.clone()));
        let execute = move || {
            // Threads may outlive the body, so an execution is judged only when the next begins.
            let begun = executions.lock().begin(&shared_plan.lock());
            let Some(driver) = begun else { resume_unwind(Box::new(())) };
            body();
            driver.world().yield_point();
            driver.exit();
            // That settles. The run stays open for the threads that are left.
            driver.next(Boundary::Idle, 1);
        };
        self.panic = catch_unwind(AssertUnwindSafe(|| self.builder.check(execute))).err();
        let mut executions = self.executions.lock();
        executions.end();
        let mut last = executions.last.take().unwrap_or_else(|| Recording::new(self.profile(), context, plan));
        last.findings = (*executions.context.findings).clone();
        last
    }
}

#[derive(Default)]
struct Executions {
    count: u64,
    context: Context,
    current: Option<Driver>,
    last: Option<Recording>,
    reached: BTreeSet<Kind>,
}

impl Executions {
    /// `None` if the last execution failed.
    fn begin(&mut self, plan: &Plan) -> Option<Driver> {
        self.end();
        if self.last.as_ref().is_some_and(Recording::failed) {
            return None;
        }
        // Stores to one place conflict, so loom tries them in every order. Nothing loads it, so not even a fence can
        // make one of them synchronise.
        let meeting_point = ::loom::sync::atomic::AtomicBool::new(false);
        let switch_threads = Some(Box::new(move || meeting_point.store(true, Relaxed)) as _);
        let hooks = HostHooks { task_name: thread_name, on_panic, switch_threads };
        let driver = Driver::start(Profile::STANDALONE, &self.context, plan, hooks);
        // loom's threads all run on this one.
        set_current(Some(driver.world().clone()));
        self.count += 1;
        Some(self.current.insert(driver).clone())
    }

    fn end(&mut self) {
        let Some(mut run) = self.current.take().map(|driver| driver.end()) else { return };
        run.verdict.notes.extend(run.failed().then(|| format!("found in loom's execution {}", self.count)));
        self.reached.extend(run.trace.events.iter().map(|event| event.key.kind));
        self.context.learn(&mut run);
        self.last = Some(run);
    }
}

/// Turns a panic into the execution's failure.
fn on_panic(world: &World, info: &PanicHookInfo<'_>) {
    let (driver, place) =
        (Driver::of(world), info.location().map(|at| format!(" at {}", source_line(at))).unwrap_or_default());
    let violation = match panic_hook::message(info.payload()) {
        message if message.starts_with("deadlock") => Violation::new(Rule::HANG, "every thread waits for another"),
        message => Violation::from_text(Rule::PANIC, &format!("a thread panicked{place}: {message}")),
    };
    let is_panic = |known: &Violation| known.rule == Rule::HANG || known.rule == Rule::PANIC;
    if !driver.amend(|verdict| verdict.violations.iter().any(is_panic)) {
        return driver.amend(|verdict| verdict.violations.push(violation));
    }
    // After a deadlock, the destructor of loom's `Arc` panics too, which aborts the process with its captured output.
    if world.is_live() {
        driver.finish();
        if let Some(Err(failure)) = driver.inspect(Failure::of_standalone) {
            let _ =
                writeln!(std::io::stderr(), "\n{failure}\n\nA second panic followed{place}, and may abort the test.");
        }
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
