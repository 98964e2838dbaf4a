//! The world of one run: its clock, steps, trace and verdict.
//!
//! Nothing here imports tokio or reads a thread-local, so that any driver can run a world.

mod actor;
mod agenda;
mod backdrop;
pub(crate) mod coins;
pub(crate) mod control;
mod cursor;
mod deadline;
mod drive;
mod event;
mod expense;
mod ids;
pub(crate) mod names;
pub(crate) mod observe;
pub(crate) mod plan;
pub(crate) mod progress;
mod quiet;
mod real_clock;
mod schedule;
mod solo;
pub(crate) mod state;
mod step;
mod stop;
pub(crate) mod strategy;
pub(crate) mod tape;
pub(crate) mod trace;

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub use actor::{Actor, InFlight};
pub(crate) use agenda::{Owner, Step as StepRecord};
pub use coins::Toss;
pub use deadline::Deadline;
pub use drive::{Driver, Next};
pub use event::NewEvent;
pub(crate) use quiet::Patience;
pub use schedule::Boundary;
use state::State;
pub use step::{NewStep, Released, Scheduled, Step, Turn};
pub use stop::StopRequest;
pub use trace::Site;

use crate::digest::Digest;
use crate::report::source_line;
use crate::rule::Violation;
use crate::sync::lock;

/// A point in the life of a run at which a fake may act or judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The stop request lands.
    Stop,
    /// The stop request has landed. Unlike one on [`Stage::Stop`], a hook here is no sign that the program saw it.
    Drain,
    /// The program is about to be killed. Nothing that it does from here on counts.
    Kill,
    /// The test body has returned: judge what an exiting process would lose.
    Exit,
    /// After the exit, every runnable task has run with no time passing and no step released. A future that the
    /// program had aborted or cancelled is dropped by now; one that is still pending was forgotten.
    Settled,
    /// The leftover tasks have been dropped, as `#[tokio::main]` drops them: judge what outlives the process.
    Dropped,
    /// The run has failed. This is the time to add a [`World::note`].
    Failed,
}

pub(crate) type Hook = Box<dyn FnMut() + Send>;

/// Names the task that is making a call, if one is.
pub type TaskNamer = fn() -> Option<String>;

/// One run, as its fakes and checks see it. A fake captures it when it is built.
#[derive(Clone)]
pub struct World(Arc<Inner>);

struct Inner {
    /// Taken back by the search when the run is over.
    state: Mutex<Option<Box<State>>>,
    /// As in the state, to be read without the lock.
    narrated: bool,
    task_namer: OnceLock<TaskNamer>,
    /// Lets a model checker switch threads.
    interleave: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl World {
    pub(crate) fn new(state: Box<State>) -> World {
        World(Arc::new(Inner {
            narrated: state.narrated,
            state: Mutex::new(Some(state)),
            task_namer: OnceLock::new(),
            interleave: OnceLock::new(),
        }))
    }

    /// Gives the default if the run is over.
    pub(crate) fn with<R: Default>(&self, act: impl FnOnce(&mut State) -> R) -> R {
        match &mut *lock(&self.0.state) {
            Some(state) => act(state),
            None => R::default(),
        }
    }

    /// Whether a panic has struck inside the world itself. Another thread holds the lock only for an instant.
    pub(crate) fn is_locked(&self) -> bool {
        (0..100_000).all(|_| {
            std::thread::yield_now();
            matches!(self.0.state.try_lock(), Err(std::sync::TryLockError::WouldBlock))
        })
    }

    /// Adds a lane to the story. Actors of the same name count their events together.
    pub fn actor(&self, name: &str) -> Actor {
        Actor::new(self.clone(), name)
    }

    /// The run's one value of this type, made on first use. Fakes of a kind keep what they have in common in it.
    pub fn shared<T: Clone + Send + 'static>(&self, make: impl FnOnce() -> T) -> T {
        let known = self.with(|state| state.shared.iter().find_map(|value| value.downcast_ref::<T>().cloned()));
        known.unwrap_or_else(|| {
            let value = make();
            let kept = Box::new(value.clone());
            self.with(|state| state.shared.push(kept));
            value
        })
    }

    /// The time since the run began.
    pub fn now(&self) -> Duration {
        Duration::from_millis(self.with(|state| state.run.now))
    }

    /// Whether the run is on the real clock.
    pub fn is_real_time(&self) -> bool {
        self.with(|state| state.real_time)
    }

    /// Whether what the program does still counts. It does not while a killed program's tasks, or a finished
    /// run's, are being dropped: a destructor must ask this before it changes a fake's state.
    pub fn is_live(&self) -> bool {
        self.with(|state| state.is_live())
    }

    /// Whether the test body has returned. What leftover tasks do after that never cures a loss.
    pub fn has_exited(&self) -> bool {
        !self.with(|state| !state.has_exited())
    }

    /// Whether the leftover tasks are being dropped. Unlike the rest of what they do after the exit, their destructors
    /// do run in a real process. No step happens from here on.
    pub fn is_dropping_tasks(&self) -> bool {
        self.with(|state| state.run.phase == progress::Phase::Dropping)
    }

    /// How many times the program has been killed. A client made in an earlier epoch belongs to a dead process.
    pub fn epoch(&self) -> u32 {
        self.with(|state| state.run.epoch)
    }

    /// Calls `hook` each time the run reaches `stage`, in the order of registration.
    ///
    /// A hook on [`Stage::Stop`] counts as listening for the stop request.
    pub fn on(&self, stage: Stage, hook: impl FnMut() + Send + 'static) {
        let hook: Hook = Box::new(hook);
        self.with(|state| {
            state.hooks.push((stage, hook));
            if stage == Stage::Stop {
                state.listen();
            }
        });
    }

    /// Fails the run. It ends at the next boundary.
    ///
    /// Once the test body has returned, only a hook or a rule that binds leftovers can fail it.
    pub fn fail(&self, violation: Violation) {
        self.with(|state| state.fail(violation));
    }

    /// Adds a line to this run's report, should it fail.
    pub fn note(&self, note: impl Into<String>) {
        let note = note.into();
        self.with(|state| {
            if !state.notes.contains(&note) {
                state.notes.push(note);
            }
        });
    }

    /// Puts a line of the program's own log, written at `site`, in the story. Scripts and expectations cannot see it.
    #[doc(hidden)]
    pub fn log(&self, text: impl FnOnce() -> String, site: Option<(&str, u32)>) {
        if self.is_narrated() && self.is_live() {
            let told = trace::Told { task: self.0.task_namer.get().and_then(|namer| namer()), text: text() };
            let site = site.map(|(file, line)| source_line::line_of(file, line));
            self.with(|state| {
                let (after, time) = (state.trace.events.len(), state.run.now);
                state.trace.log.push(trace::LogLine { after, time, told, site });
            });
        }
    }

    /// Adds a line to the summary of a pass, on something that it did not check.
    pub fn caveat(&self, caveat: &str) {
        self.with(|state| {
            let caveat = state.names.ids.mask(caveat);
            if !state.caveats.iter().any(|known| *known == caveat) {
                state.caveats.push(caveat.into_owned());
            }
        });
    }

    /// Lets leftover tasks run on for a while after the exit, because there is something that they must not touch.
    pub fn watch_leftovers(&self) {
        self.with(|state| state.run.lingers = true);
    }

    /// Says that the search controls the order of some tasks, through the tokio drop-in.
    #[doc(hidden)]
    pub fn control_task_order(&self) {
        self.with(|state| state.run.uses_drop_in = true);
    }

    /// Kills the program at the next boundary, as SIGKILL would: its tasks are dropped, and their destructors
    /// earn nothing. The test body and the fakes live on, so the body may start a successor.
    pub fn kill(&self) {
        self.with(|state| {
            if state.run.phase == progress::Phase::Running {
                state.run.phase = progress::Phase::Doomed;
                state.wake_driver();
            }
        });
    }

    /// Ends the run with no verdict, because the search has led it where the real program cannot go.
    ///
    /// Once the test body has returned, or the program is being killed, this does nothing.
    #[doc(hidden)]
    pub fn abandon(&self) {
        self.with(|state| {
            if state.run.phase == progress::Phase::Running {
                let kind = state.names.kind(names::ActorId::TEST, "impossible order abandoned");
                state.trace.counts(kind).decisions += 1;
                state.violations.clear();
                state.run.phase = progress::Phase::Over;
                state.wake_driver();
            }
        });
    }

    /// Ends the program now, as `process::exit` does. It is [`World::kill`] with no excuse: [`Stage::Kill`] is not
    /// reached, so the fakes judge what the program left as they would after a return.
    pub fn halt(&self) {
        self.with(|state| {
            if state.run.phase == progress::Phase::Running {
                state.run.phase = progress::Phase::CutOff;
                state.wake_driver();
            }
        });
    }

    pub(crate) fn is(&self, other: &World) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Drops a part of a killed or halted program that the test body still holds. Its destructors earn nothing.
    pub fn discard(&self, drop_it: impl FnOnce()) {
        let phase = self.with(|state| std::mem::replace(&mut state.run.phase, progress::Phase::CutOff));
        drop_it();
        self.with(|state| state.run.phase = phase);
    }

    /// Whether this run may be reported, so that text is worth making.
    pub fn is_narrated(&self) -> bool {
        self.0.narrated
    }

    fn run_hooks(&self, stage: Stage) {
        let mut hooks = self.with(|state| std::mem::take(&mut state.hooks));
        if hooks.is_empty() {
            return;
        }
        for (_, hook) in hooks.iter_mut().filter(|(at, _)| *at == stage) {
            hook();
        }
        self.with(|state| {
            hooks.append(&mut state.hooks);
            state.hooks = hooks;
        });
    }

    /// Ends the run, and cuts the cycles between it and its fakes.
    pub(crate) fn retire(&self) -> Box<State> {
        let mut state = lock(&self.0.state).take().expect("a world is retired once");
        let taken = state.choices.iter().filter(|made| made.taken > 0 && !made.scripted);
        state.names.ids.end_run(|| {
            taken.fold(Digest::EMPTY, |all, made| all.with(made.key.kind.0 as u64).with(made.taken as u64))
        });
        state.hooks.clear();
        state.shared.clear();
        state.stop_waiters.clear();
        state.driver = None;
        for step in &mut state.agenda.steps {
            step.action = agenda::Action::Nothing;
        }
        state
    }

    /// Like [`World::with`], for a call that the program makes: on a finished run, that is a mistake to point out.
    fn with_caller<R: Default>(&self, site: Option<Site>, act: impl FnOnce(&mut State) -> R) -> R {
        let result = self.with(|state| {
            state.catch_up();
            Some(act(state))
        });
        if let Some(result) = result {
            return result;
        }
        if let Some(site) = site
            && !std::thread::panicking()
        {
            panic!("{CARRIED_OVER} is used at {}", source_line(site));
        }
        R::default()
    }
}

pub(crate) const CARRIED_OVER: &str = "winddown: a fake or check from an earlier run";

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").finish_non_exhaustive()
    }
}
