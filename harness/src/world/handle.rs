//! The run, as its fakes and checks hold it.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Actor;
use super::driver::HostHooks;
use super::state::{Hook, Life, Stage, State};
use crate::model::{ActorId, Site, lock, source_line};

pub(crate) const CARRIED_OVER: &str = "winddown: a fake or check from an earlier run";

/// One run, as its fakes and checks see it. A fake captures it when it is built.
#[derive(Clone)]
pub struct World(Arc<Inner>);

struct Inner {
    /// Gone once the run is over, which cuts the cycles between it and its fakes.
    state: Mutex<Option<Box<State>>>,
    /// As in the state, to be read without the lock.
    with_text: bool,
    hooks: HostHooks,
}

impl World {
    /// Adds a lane to the story. Actors of the same name count their events together.
    pub fn actor(&self, name: &str) -> Actor {
        Actor::new(self.clone(), name)
    }

    /// The run's one value of this type, made on first use. Fakes of a kind keep what they have in common in it.
    pub fn shared<T: Clone + Send + 'static>(&self, make: impl FnOnce() -> T) -> T {
        let known =
            self.with(|state| state.attachments.shared.iter().find_map(|value| value.downcast_ref::<T>().cloned()));
        known.unwrap_or_else(|| {
            let value = make();
            let kept = Box::new(value.clone());
            self.with(|state| state.attachments.shared.push(kept));
            value
        })
    }

    /// The time since the run began.
    pub fn now(&self) -> Duration {
        Duration::from_millis(self.with(|state| state.record.clock.now))
    }

    /// Whether this run may be reported, so that text is worth making.
    pub fn is_narrated(&self) -> bool {
        self.0.with_text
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
        self.with(|state| matches!(state.program.life, Life::Dropping))
    }

    /// How many times the program has been killed. A client made in an earlier epoch belongs to a dead process.
    pub fn epoch(&self) -> u32 {
        self.with(|state| state.program.epoch)
    }

    /// Calls `hook` each time the run reaches `stage`, in the order of registration.
    ///
    /// A hook on [`Stage::Stop`] counts as listening for the stop request.
    pub fn on(&self, stage: Stage, hook: impl FnMut() + Send + 'static) {
        let hook = Hook { stage, call: Box::new(hook) };
        self.with(|state| {
            state.attachments.hooks.push(hook);
            if stage == Stage::Stop {
                state.listen();
            }
        });
    }

    /// Lets leftover tasks run on for a while after the exit, because there is something that they must not touch.
    pub fn watch_leftovers(&self) {
        self.with(|state| state.program.lingers = true);
    }

    /// Kills the program at the next boundary, as SIGKILL would: its tasks are dropped, and their destructors
    /// earn nothing. The test body and the fakes live on, so the body may start a successor.
    pub fn kill(&self) {
        self.with(|state| state.interrupt(Life::Doomed));
    }

    /// Ends the program now, as `process::exit` does. It is [`World::kill`] with no excuse: [`Stage::Kill`] is not
    /// reached, so the fakes judge what the program left as they would after a return.
    pub fn halt(&self) {
        self.with(|state| state.interrupt(Life::CutOff));
    }

    /// Drops a part of a killed or halted program that the test body still holds. Its destructors earn nothing.
    pub fn discard(&self, drop_it: impl FnOnce()) {
        let life = self.with(|state| std::mem::replace(&mut state.program.life, Life::CutOff));
        drop_it();
        self.with(|state| state.program.life = life);
    }

    /// Ends the run with no verdict, because the search has led it where the real program cannot go.
    ///
    /// Once the test body has returned, or the program is being killed, this does nothing.
    pub fn abandon(&self) {
        self.with(|state| {
            if state.interrupt(Life::Over) {
                let kind = state.kind(ActorId::TEST, "impossible order abandoned");
                state.record.trace.counts(kind).decisions += 1;
                state.record.verdict.violations.clear();
            }
        });
    }

    /// Says that the search controls the order of some tasks, through the tokio drop-in.
    pub(crate) fn control_task_order(&self) {
        self.with(|state| state.record.uses_drop_in = true);
    }

    pub(crate) fn uses_drop_in(&self) -> bool {
        self.with(|state| state.record.uses_drop_in)
    }

    /// How many tasks the program had at the latest boundary.
    pub(crate) fn tasks(&self) -> usize {
        self.with(|state| state.program.tasks) as usize
    }

    pub(crate) fn is(&self, other: &World) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether a panic has struck inside the world itself. Another thread holds the lock only for an instant.
    pub(crate) fn is_locked(&self) -> bool {
        (0..100_000).all(|_| {
            std::thread::yield_now();
            matches!(self.0.state.try_lock(), Err(std::sync::TryLockError::WouldBlock))
        })
    }

    pub(crate) fn hooks(&self) -> &HostHooks {
        &self.0.hooks
    }

    /// A place where another thread may go first. The caller must hold no lock that a check takes.
    pub(crate) fn yield_point(&self) {
        if let Some(switch) = &self.0.hooks.switch_threads
            && !std::thread::panicking()
            && self.is_live()
        {
            switch();
        }
    }

    pub(super) fn new(state: Box<State>, hooks: HostHooks) -> World {
        World(Arc::new(Inner { with_text: state.record.with_text, state: Mutex::new(Some(state)), hooks }))
    }

    /// Gives the default if the run is over.
    #[inline(always)]
    pub(super) fn with<R: Default>(&self, act: impl FnOnce(&mut State) -> R) -> R {
        match &mut *lock(&self.0.state) {
            Some(state) => act(state),
            None => R::default(),
        }
    }

    /// Like [`World::with`], for a call that the program makes: on a finished run, that is a mistake to point out.
    pub(super) fn with_caller<R: Default>(&self, site: Option<Site>, act: impl FnOnce(&mut State) -> R) -> R {
        if let Some(state) = &mut *lock(&self.0.state) {
            state.catch_up();
            return act(state);
        }
        if let Some(site) = site
            && !std::thread::panicking()
        {
            panic!("{CARRIED_OVER} is used at {}", source_line(site));
        }
        R::default()
    }

    pub(super) fn take_state(&self) -> Option<Box<State>> {
        lock(&self.0.state).take()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").finish_non_exhaustive()
    }
}
