//! One run, stepped by the test itself, with no search.

mod tasks;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::escapes::ExitGuard;
use super::pacer::Pacer;
use super::{Entered, panics};
use crate::checks::listed;
use crate::report::Failure;
use crate::rule::{Rule, Violation};
use crate::script::EventRef;
use crate::sync::Shared;
use crate::time::{Millis, NEVER, millis};
use crate::world::names::{Key, Kind};
use crate::world::state::State;
use crate::world::strategy::{Fork, Offer, Scene, Strategy, Timing};
use crate::world::{Boundary, Driver, Next, StepRecord};
use tasks::Tasks;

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
    if cfg!(loom) {
        panic!("winddown: {}", super::NO_RUNS_UNDER_LOOM);
    }
    if let Err(unsupported) = super::assumptions::check() {
        Failure::from(unsupported).raise();
    }
    panics::catch();
    winddown_os::clock::freeze();
    let choices = Choices::default();
    let driver = Driver::solo(State::new(false), choices.clone());
    let _hosting = (super::tasks::Hosting::begin(driver.world()), ExitGuard::new());
    super::tasks::set_in_test_body(true);
    driver.name_tasks_with(super::tasks::current_name);
    let tasks = Tasks::new(driver.world());
    let handle = tasks.runtime.handle().clone();
    let inside = handle.enter();
    let entered = Some(driver.world().enter());
    let mut stepper = Stepper { driver: &driver, tasks: Some(tasks), pacer: Pacer::default(), choices, entered };
    let ended = catch_unwind(AssertUnwindSafe(|| test(&mut stepper)));
    let verdict = match stepper.entered {
        None => Ok(()),
        Some(_) if ended.is_err() => {
            panics::ended_body(driver.world());
            driver.verdict()
        }
        Some(_) => stepper.finish(),
    };
    drop((stepper, inside));
    driver.world().retire();
    super::tasks::set_in_test_body(false);
    winddown_os::clock::thaw();
    match (verdict, ended) {
        (Err(failure), _) => failure.raise(),
        (Ok(()), Err(panic)) => resume_unwind(panic),
        (Ok(()), Ok(())) => {}
    }
}

/// The controls of a run. See [`by_hand`].
pub struct Stepper<'a> {
    driver: &'a Driver,
    /// `None` once the program has exited.
    tasks: Option<Tasks>,
    pacer: Pacer,
    choices: Choices,
    /// `None` once the test has the verdict, so that its later panics are its own.
    entered: Option<Entered>,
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
        self.driver.world().with(|state| {
            let describe = |Offer { key, earliest, latest, .. }: Offer| PendingStep {
                name: state.names.of(key.kind).to_string(),
                nth: key.nth,
                earliest: Duration::from_millis(earliest),
                latest: (latest != NEVER).then(|| Duration::from_millis(latest)),
            };
            state.agenda.pending().map(|step| step.offer).filter(|offer| offer.key != Key::STOP).map(describe).collect()
        })
    }

    /// Lets the oldest pending step of this name happen, or the one numbered as in `("jobs.reply", 2)`. If it is too
    /// early for that, time first passes as in [`Stepper::advance`].
    ///
    /// # Panics
    /// If there is no such step. The message lists those that there are.
    #[track_caller]
    pub fn release(&mut self, step: impl Into<EventRef>) {
        let step = step.into();
        let found = self.driver.world().with(|state| {
            let wanted = Key { kind: state.names.kind_named(&step.name), nth: step.nth.unwrap_or(0) };
            let offer = state.agenda.pending().find(|step| wanted.covers(step.offer.key))?.offer;
            state.agenda.retime(offer.id, Timing::Prompt);
            Some(offer)
        });
        let Some(Offer { id, earliest, .. }) = found else {
            let pending = self.pending();
            let names =
                if pending.is_empty() { "none".into() } else { listed(pending.iter().map(|step| &step.name), 20) };
            panic!("winddown: {step} is not pending. The pending steps are: {names}");
        };
        let is = |state: &State, test: fn(&StepRecord) -> bool| test(&state.agenda.steps[id as usize]);
        if millis(self.now()) >= earliest {
            self.next();
        }
        self.run_until(earliest, |state| !is(state, StepRecord::is_pending));
        let cancelled =
            self.driver.world().with(|state| state.violations.is_empty() && is(state, StepRecord::is_cancelled));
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
        self.run_until(millis(self.now()) + millis(time), |_| false);
    }

    /// Lets spawned tasks run until they all wait. No time passes and no step happens.
    pub fn settle(&mut self) {
        if self.tasks.as_ref().is_some_and(|tasks| !tasks.settle(&mut self.pacer)) {
            self.give_up("a task never waits, and time cannot pass by hand while one is runnable");
        }
    }

    /// Makes the next choice of this name take `option`, where the calm one is 0. The run fails if none does.
    pub fn choose(&mut self, choice: &str, option: usize) {
        let kind = self.driver.world().with(|state| Some(state.names.kind_named(choice)));
        self.choices.0.lock().extend(kind.map(|kind| (kind, option)));
    }

    /// Says that the program exits here, and gives the verdict. Call it while the program's futures are still alive:
    /// one that was dropped counts as cancelled on purpose.
    pub fn finish(&mut self) -> Result<(), Box<Failure>> {
        let untaken = self.choices.0.lock().first().copied();
        self.driver.world().with(|state| {
            if let Some((kind, option)) = untaken {
                let message = format!("no choice `{}` came up with an option {option}", state.names.of(kind));
                state.fail(Violation::new(Rule::MISUSE, message));
            }
        });
        self.driver.exit();
        self.run_until(NEVER, |_| false);
        if self.driver.world().is_dropping_tasks() {
            self.tasks = None;
        }
        self.entered = None;
        self.driver.verdict()
    }

    fn next(&self) -> Next {
        super::tasks::set_in_test_body(false);
        let alive =
            self.tasks.as_ref().map_or(0, |tasks| tasks.runtime.metrics().num_alive_tasks() - self.pacer.tasks());
        let next = self.driver.next(Boundary::Idle, alive);
        super::tasks::set_in_test_body(true);
        next
    }

    fn run_until(&mut self, time: Millis, done: impl Fn(&State) -> bool) {
        while self.driver.world().with(|state| state.has_future() && !done(state)) {
            self.settle();
            match self.next() {
                Next::Wait(_) if millis(self.now()) >= time => return,
                Next::Wait(limit) => {
                    let Some(tasks) = &self.tasks else { return };
                    self.driver.advance_to(tasks.jump(limit.unwrap_or(NEVER).min(time)));
                }
                Next::Kill => self.give_up("a run that is stepped by hand cannot kill the program"),
                Next::Acted | Next::Run { .. } | Next::Over => {}
            }
        }
    }

    fn give_up(&self, why: &str) {
        self.driver.world().with(|state| state.violations.push(Violation::new(Rule::UNSUPPORTED, why)));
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
struct Choices(Shared<Vec<(Kind, usize)>>);

impl Strategy for Choices {
    fn timing(&mut self, step: &Offer, _: Scene) -> Timing {
        if step.is_turn { Timing::Prompt } else { Timing::Latest }
    }

    fn choose(&mut self, Fork { key: choice, options, .. }: Fork) -> usize {
        let mut asked = self.0.lock();
        let index = asked.iter().position(|(kind, option)| *kind == choice.kind && *option < options);
        index.map_or(0, |index| asked.remove(index).1)
    }
}
