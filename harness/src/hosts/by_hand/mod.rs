//! One run, stepped by the test itself, with no search.

mod runtime;

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::Host;
use super::tokio::thread::{self, HostingThread};
use super::tokio::{assumptions, panics, tasks};
use crate::model::{
    ChoiceInfo, Context, Digest, EventRef, Key, Millis, NEVER, Plan, Profile, Recording, Rule, Shared, Situation,
    Status, StepInfo, Strategy, Timing, Violation, listed, millis,
};
use crate::report::Failure;
use crate::world::{Boundary, Driver, Next, set_current};
use runtime::SteppedRuntime;

/// Makes one run in which nothing happens until `test` says so. Build the fakes inside it, and poll the program's
/// futures yourself, with `tokio_test::task::spawn` for one.
///
/// # Panics
/// With the report, if the run fails and `test` has not taken the verdict with [`Stepper::finish`].
#[track_caller]
pub fn by_hand(test: impl FnOnce(&mut Stepper<'_>)) {
    assert!(
        tokio::runtime::Handle::try_current().is_err(),
        "winddown: `by_hand` builds a runtime of its own. Call it from a plain `#[test] fn`"
    );
    if let Err(unsupported) = assumptions::check() {
        Failure::from(unsupported).raise();
    }
    let choices = Choices::default();
    let plan = Plan { with_text: true, ..Plan::under(choices.clone(), Vec::new()) };
    let mut host = ByHand { test: Some(test), choices, panic: None, has_given_verdict: false };
    let run = host.run(&Context::default(), &plan);
    if let (Err(failure), false) = (Failure::of_standalone(&run), host.has_given_verdict) {
        failure.raise();
    }
    if let Some(panic) = host.panic {
        resume_unwind(panic);
    }
}

struct ByHand<T> {
    test: Option<T>,
    choices: Choices,
    panic: Option<Box<dyn Any + Send>>,
    has_given_verdict: bool,
}

impl<T: FnOnce(&mut Stepper<'_>)> Host for ByHand<T> {
    fn profile(&self) -> Profile {
        Profile::STANDALONE
    }

    fn run(&mut self, context: &Context, plan: &Plan) -> Recording {
        let driver = Driver::start(self.profile(), context, plan, thread::HOOKS);
        let _hosting = HostingThread::begin(driver.world(), &self.profile());
        tasks::set_in_test_body(true);
        let runtime = SteppedRuntime::new(driver.world(), &self.profile());
        let handle = runtime.handle();
        let _inside = handle.enter();
        let mut stepper =
            Stepper { driver: &driver, runtime: Some(runtime), choices: self.choices.clone(), is_finished: false };
        self.panic = self.test.take().and_then(|test| catch_unwind(AssertUnwindSafe(|| test(&mut stepper))).err());
        self.has_given_verdict = stepper.is_finished;
        match self.panic {
            _ if stepper.is_finished => {}
            Some(_) => panics::ended_body(&driver),
            None => drop(stepper.finish()),
        }
        driver.finish();
        drop(stepper);
        driver.end()
    }
}

/// The controls of a run. See [`by_hand`].
pub struct Stepper<'a> {
    driver: &'a Driver,
    /// `None` once the program has exited.
    runtime: Option<SteppedRuntime>,
    choices: Choices,
    is_finished: bool,
}

/// Something that a fake is about to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PendingStep {
    /// Its name, such as `jobs.reply`.
    pub name: String,
    /// Which step of that name it is, from 1.
    pub nth: u32,
    /// The first time at which it can happen, from the start of the run.
    pub earliest: Duration,
    /// The time at which it happens unasked, if it ever does.
    pub latest: Option<Duration>,
}

/// So that a list of steps can be compared with a list of names.
impl PartialEq<&str> for PendingStep {
    fn eq(&self, name: &&str) -> bool {
        self.name == *name
    }
}

impl Stepper<'_> {
    /// The time since the run began.
    pub fn now(&self) -> Duration {
        self.driver.world().now()
    }

    /// The steps that are pending, oldest first.
    pub fn pending(&self) -> Vec<PendingStep> {
        self.pending_with_ids().into_iter().filter(|(_, step)| step.name != "stop").map(|(_, step)| step).collect()
    }

    fn pending_with_ids(&self) -> Vec<(u32, PendingStep)> {
        let list = |run: &Recording| {
            let describe = |StepInfo { id, key: Key { kind, nth }, earliest, latest, .. }| {
                let (name, latest) =
                    (run.names.of(kind).to_owned(), (latest != NEVER).then(|| Duration::from_millis(latest)));
                (id, PendingStep { name, nth, earliest: Duration::from_millis(earliest), latest })
            };
            run.steps.iter().filter(|step| step.is_pending()).map(|step| describe(step.info)).collect()
        };
        self.driver.inspect(list).unwrap_or_default()
    }

    /// Lets the oldest pending step of this name happen, or the one numbered as in `("jobs.reply", 2)`. If it is too
    /// early for that, time first passes as in [`Stepper::advance`].
    ///
    /// # Panics
    /// If there is no such step. The message lists those that there are.
    #[track_caller]
    pub fn release(&mut self, step: impl Into<EventRef>) {
        let step = step.into();
        let is_wanted =
            |pending: &PendingStep| pending.name == step.name && step.nth.is_none_or(|nth| nth == pending.nth);
        let Some((id, found)) = self.pending_with_ids().into_iter().find(|(_, pending)| is_wanted(pending)) else {
            let pending = self.pending();
            let names =
                if pending.is_empty() { "none".into() } else { listed(pending.iter().map(|step| &step.name), 20) };
            panic!("winddown: {step} is not pending. The pending steps are: {names}");
        };
        let driver = self.driver;
        driver.make_prompt(id);
        if self.now() >= found.earliest {
            self.next();
        }
        self.run_until(millis(found.earliest), || driver.status_of(id) != Some(Status::Pending));
        let cancelled = driver.broken().is_none() && driver.status_of(id) == Some(Status::Cancelled);
        assert!(!cancelled, "winddown: {step} was cancelled before its earliest time came");
    }

    /// Makes the stop request land.
    #[track_caller]
    pub fn request_stop(&mut self) {
        assert!(!self.driver.world().is_stop_requested(), "winddown: the stop has been requested already");
        self.release("stop");
    }

    /// Lets time pass. Tasks run, tokio's timers fire, and each step that reaches its latest time happens.
    pub fn advance(&mut self, time: Duration) {
        self.run_until(millis(self.now()) + millis(time), || false);
    }

    /// Lets spawned tasks run until they all wait. No time passes and no step happens.
    pub fn settle(&mut self) {
        if self.runtime.as_mut().is_some_and(|runtime| !runtime.settle()) {
            self.give_up("a task never waits, and time cannot pass by hand while one is runnable");
        }
    }

    /// Makes the next choice of this name take `option`, where the baseline's is 0. The run fails if none does.
    pub fn choose(&mut self, choice: &str, option: usize) {
        self.choices.0.lock().push(Asked { choice: choice.to_owned(), option });
    }

    /// Says that the program exits here, and gives the verdict. Call it while the program's futures are still alive:
    /// one that was dropped counts as cancelled on purpose.
    pub fn finish(&mut self) -> Result<(), Box<Failure>> {
        if let Some(Asked { choice, option }) = self.choices.0.lock().first() {
            let message = format!("no choice `{choice}` came up with an option {option}");
            self.driver.world().fail(Violation::new(Rule::MISUSE, message));
        }
        self.driver.exit();
        self.run_until(NEVER, || false);
        if self.driver.world().is_dropping_tasks() {
            self.runtime = None;
        }
        self.driver.finish();
        // The test's later panics are its own.
        set_current(None);
        self.is_finished = true;
        self.driver.inspect(Failure::of_standalone).unwrap_or(Ok(()))
    }

    fn next(&self) -> Next {
        tasks::set_in_test_body(false);
        let next = self.driver.next(Boundary::Idle, self.runtime.as_ref().map_or(0, SteppedRuntime::tasks));
        tasks::set_in_test_body(true);
        next
    }

    fn run_until(&mut self, time: Millis, is_done: impl Fn() -> bool) {
        while self.driver.has_future() && !is_done() {
            self.settle();
            match (self.next(), &self.runtime) {
                (Next::Wait(limit), Some(runtime)) if millis(self.now()) < time => {
                    self.driver.advance_to(runtime.jump(limit.unwrap_or(NEVER).min(time)));
                }
                (Next::Wait(_), _) => return,
                (Next::Kill, _) => self.give_up("a run that is stepped by hand cannot kill the program"),
                (Next::Acted { .. } | Next::Run { .. } | Next::Over, _) => {}
            }
        }
    }

    fn give_up(&self, why: &str) {
        self.driver.amend(|verdict| verdict.violations.push(Violation::new(Rule::UNSUPPORTED, why)));
        self.driver.finish();
    }
}

impl fmt::Debug for Stepper<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stepper").field("now", &self.now()).field("pending", &self.pending()).finish()
    }
}

/// Holds every step for as long as it can, and makes the choices that the test has asked for.
#[derive(Clone, Default)]
struct Choices(Shared<Vec<Asked>>);

struct Asked {
    choice: String,
    option: usize,
}

impl Strategy for Choices {
    fn timing(&mut self, step: &StepInfo, _: Situation) -> Timing {
        if step.is_turn { Timing::Prompt } else { Timing::Latest }
    }

    fn choose(&mut self, ChoiceInfo { name, options, .. }: ChoiceInfo) -> usize {
        let mut asked = self.0.lock();
        let index = asked.iter().position(|asked| Digest::of(&asked.choice).0 == name && asked.option < options);
        index.map_or(0, |index| asked.remove(index).option)
    }
}
