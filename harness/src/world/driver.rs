//! The controls of a world, for the host that runs a program in it.

use std::panic::PanicHookInfo;
use std::task::Waker;
use std::time::Instant;

use super::agenda::{Action, STOP_STEP};
use super::schedule::{Boundary, Decision};
use super::state::{Life, Stage, State};
use super::{Actor, Released, World};
use crate::model::{
    ActorId, Clock, Context, Details, Kind, Millis, NEVER, Plan, Profile, Recording, Rule, RunVerdict, Status,
    TOKIO_SEED, Timing,
};

/// What a host must do next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Next {
    /// Something happened. Ask again, as [`Boundary::Busy`].
    Acted {
        /// It is known to have woken no task.
        unnoticed: bool,
    },
    /// Let the next task run.
    Run {
        /// Come back after that one poll. Otherwise it is enough to come back when woken, or when idle.
        counting: bool,
    },
    /// Nothing is due. Move the clock no further than this many milliseconds from the start, if there is a limit.
    Wait(Option<u64>),
    /// Drop the program's tasks, then call [`Driver::restart`].
    Kill,
    /// The run is over. Drop the program's tasks, then call [`Driver::end`].
    #[default]
    Over,
}

/// What a world may ask of its host.
pub struct HostHooks {
    /// Names the task that is making a call, if one is.
    pub(crate) task_name: fn() -> Option<String>,
    /// Judges a panic on a thread that is in this run.
    pub(crate) on_panic: fn(&World, &PanicHookInfo<'_>),
    /// Lets a model checker switch threads.
    pub(crate) switch_threads: Option<Box<dyn Fn() + Send + Sync>>,
}

impl HostHooks {
    /// For a program that runs outside this process.
    pub const NONE: HostHooks = HostHooks { task_name: || None, on_panic: |_, _| {}, switch_threads: None };
}

/// Runs one world: [`Driver::start`], then [`Driver::next`] at each boundary, then [`Driver::end`].
#[derive(Clone, Debug)]
pub struct Driver(World);

/// What is left to do once the world is unlocked.
enum Deed {
    Step { action: Action, event: usize },
    Stop,
    Settled,
}

impl Driver {
    /// Begins a run.
    pub fn start(profile: Profile, context: &Context, plan: &Plan, hooks: HostHooks) -> Driver {
        let world = World::new(State::new(profile, context, plan), hooks);
        context.expectations.iter().for_each(|expectation| world.expect(expectation.clone()));
        Driver(world)
    }

    /// The world to build the fakes on.
    pub fn world(&self) -> &World {
        &self.0
    }

    /// Acts on this boundary. `tasks` is how many tasks the program has alive.
    pub fn next(&self, boundary: Boundary, tasks: usize) -> Next {
        self.next_after(0, boundary, tasks)
    }

    /// As [`Driver::next`], for a host that has counted `polls` polls of tasks since it last asked.
    pub(crate) fn next_after(&self, polls: u64, boundary: Boundary, tasks: usize) -> Next {
        let mut deed = None;
        let next = self.0.with(|state| {
            state.record.clock.polls += polls;
            state.program.tasks = tasks as u32;
            let decision = state.decide(boundary);
            let counting = state.host.seems_stuck;
            if let Boundary::Idle = boundary {
                state.host.seems_stuck = false;
            }
            let next = match decision {
                Decision::Release(id) => {
                    let (action, event) = (state.release(id), state.record.trace.events.len() - 1);
                    let unnoticed = matches!(action, Action::Unnoticed(_));
                    deed = Some(if id == STOP_STEP { Deed::Stop } else { Deed::Step { action, event } });
                    return Next::Acted { unnoticed };
                }
                Decision::Settled => {
                    deed = Some(Deed::Settled);
                    return Next::Acted { unnoticed: false };
                }
                Decision::Kill => Next::Kill,
                Decision::Over => Next::Over,
                Decision::Continue => Next::Run { counting: counting || state.counts_polls() },
                Decision::Wait(time) => {
                    state.host.asleep = true;
                    Next::Wait(if time == NEVER { None } else { Some(time) })
                }
            };
            state.host.wants_every_boundary = state.wants_every_boundary();
            next
        });
        match (deed, next) {
            (Some(Deed::Step { action: Action::Wake(waker), .. }), _) => waker.wake(),
            (Some(Deed::Step { action: Action::Call(call) | Action::Unnoticed(call), event }), _) => {
                call(Released { world: &self.0, event })
            }
            (Some(Deed::Stop), _) => self.announce_stop(),
            (Some(Deed::Settled), _) => {
                self.run_hooks(Stage::Settled);
                self.0.with(State::end_settling);
            }
            (_, Next::Kill) => self.cut_off(),
            (_, Next::Over) if !self.0.is_dropping_tasks() => self.finish(),
            _ => {}
        }
        next
    }

    /// Moves the clock forward to `now` milliseconds from the start. Says whether the boundary just after the move
    /// is wanted, ahead of the tasks that it wakes.
    pub fn advance_to(&self, now: u64) -> bool {
        self.0.with(|state| {
            state.host.asleep = false;
            if now > state.record.clock.now {
                state.record.clock.now = now;
                state.record.clock.ticks += 1;
            }
            state.steering.picks_anywhere() || state.wants_every_boundary()
        })
    }

    /// Lands the stop request now, unless it has landed or a script is letting time pass. For a host that knows when
    /// the program has shown all that it has to show.
    pub fn land_stop(&self) {
        let is_due = |state: &State| {
            state.record.stop.is_none() && state.program.life == Life::Running && !state.steering.is_passing_time()
        };
        if self.0.with(|state| is_due(state).then(|| state.release(STOP_STEP))).is_some() {
            self.announce_stop();
        }
    }

    /// Says that the program has exited, and has the fakes judge what it left. `words` are for the story.
    pub fn exit_as(&self, program: &Actor, words: String) {
        self.exit_saying(program.id, |_| words);
    }

    /// Says that a killed program's tasks are gone.
    pub fn restart(&self) {
        self.0.with(|state| {
            state.program.epoch += 1;
            state.program.life = Life::Running;
        });
    }

    /// Gives the last hooks their turn. Nothing that happens afterwards counts.
    pub fn finish(&self) {
        let life = self.0.with(|state| {
            if let Some(overrun) = state.bounds.overrun() {
                state.record.verdict.violations.push(overrun);
            }
            state.program.life
        });
        if life == Life::Over {
            return;
        }
        if life == Life::Dropping {
            self.run_hooks(Stage::Dropped);
        }
        if self.0.with(|state| state.record.failed()) {
            self.run_hooks(Stage::Failed);
        }
        self.0.with(|state| state.program.life = Life::Over);
    }

    /// Finishes the run, and gives what happened in it.
    ///
    /// # Panics
    /// If it is called twice.
    pub fn end(&self) -> Recording {
        self.finish();
        let mut state = self.0.take_state().expect("a run ends once");
        state.complete_record();
        state.record
    }

    fn exit_saying(&self, actor: ActorId, words: impl FnOnce(&State) -> String) {
        let exits = self.0.with(|state| {
            if state.record.failed() || state.has_exited() {
                return false;
            }
            let mut details = Details::new(actor);
            if state.record.with_text {
                details.describe(words(state));
            }
            state.record(Kind::RETURN, details);
            if let Some(stop) = &mut state.record.stop {
                stop.finished.get_or_insert(state.record.clock.now);
            }
            state.program.life = Life::Settling;
            true
        });
        if exits {
            self.run_hooks(Stage::Exit);
        }
    }

    fn announce_stop(&self) {
        let waiters = self.0.with(|state| {
            state.record.stop_seen |= state.attachments.has_hook(Stage::Stop) && !state.has_exited();
            std::mem::take(&mut state.attachments.stop_waiters)
        });
        self.run_hooks(Stage::Stop);
        self.run_hooks(Stage::Drain);
        waiters.into_iter().flatten().for_each(Waker::wake);
    }

    fn cut_off(&self) {
        let is_halted = !self.0.is_live();
        if !is_halted {
            self.0.with(|state| state.record(Kind::KILL, Details::new(ActorId::STOP)));
            self.run_hooks(Stage::Kill);
            self.0.with(|state| state.program.life = Life::CutOff);
        }
    }

    fn run_hooks(&self, stage: Stage) {
        let taken = self.0.with(|state| {
            state.attachments.has_hook(stage).then(|| {
                state.attachments.judging = matches!(stage, Stage::Exit | Stage::Settled | Stage::Dropped);
                std::mem::take(&mut state.attachments.hooks)
            })
        });
        let Some(mut hooks) = taken else { return };
        for hook in &mut hooks {
            if hook.stage == stage {
                (hook.call)();
            }
        }
        self.0.with(|state| {
            hooks.append(&mut state.attachments.hooks);
            (state.attachments.hooks, state.attachments.judging) = (hooks, false);
        });
    }
}

/// The finer controls, for the hosts that poll a program in this process.
impl Driver {
    #[cfg(feature = "loom")]
    pub(crate) fn of(world: &World) -> Driver {
        Driver(world.clone())
    }

    /// `waker` is woken when the host must ask for [`Driver::next`] again. The host's timers also wake it, with nothing
    /// to do, at multiples of `empty_wake_ups`.
    pub(crate) fn wake_with(&self, waker: &Waker, empty_wake_ups: Millis) {
        let waker = waker.clone();
        drop(self.0.with(|state| {
            state.host.empty_wake_ups = Some(empty_wake_ups);
            state.host.waker.replace(waker)
        }));
    }

    pub(crate) fn wake(&self) {
        self.0.with(|state| state.host.wake());
    }

    pub(crate) fn clock(&self) -> Clock {
        self.0.with(|state| state.record.clock)
    }

    /// From this reading on, the run's time also passes during polls.
    pub(crate) fn follow_clock(&self, reading: Instant) {
        self.0.with(|state| state.host.origin = Some((reading, state.record.clock.now)));
    }

    /// Gives every bound in force the time that a busy machine has taken from the program.
    pub(crate) fn excuse(&self, lost: Millis) {
        self.0.with(|state| {
            state.record.clock.time_lost += lost;
            state.bounds.extend_all(lost);
        });
    }

    /// After [`Next::Acted`]: if no boundary matters before some later time, gives what [`Next::Wait`] would.
    /// That holds whether or not the act woke a task.
    pub(crate) fn skip_until(&self) -> Option<Millis> {
        self.0.with(|state| {
            let until = state.skip_until();
            state.host.asleep = until.is_some();
            until
        })
    }

    /// Changes whenever the run gets somewhere.
    pub(crate) fn progress(&self) -> u64 {
        self.0.with(|state| state.idle.times())
    }

    /// Whether the host has been told to wait, and has not been back since.
    pub(crate) fn is_asleep(&self) -> bool {
        self.0.with(|state| state.host.asleep && state.is_live())
    }

    pub(crate) fn waits_for_outside_clock(&self) -> bool {
        self.0.with(|state| state.host.asleep && !state.record.profile.owns_clock)
    }

    pub(crate) fn broken(&self) -> Option<Rule> {
        self.0.with(|state| state.record.broken())
    }

    /// Has the host count polls until the tasks are idle.
    pub(crate) fn suspect_spin(&self) {
        self.0.with(|state| {
            state.host.seems_stuck = true;
            state.host.wake();
        });
    }

    /// Says that the test body has returned.
    pub(crate) fn exit(&self) {
        self.exit_saying(ActorId::TEST, |state| {
            let mut pending: Vec<&str> =
                state.operations.kinds().into_iter().map(|kind| state.record.names.of(kind)).collect();
            pending.sort_unstable();
            match pending[..] {
                [] => "returns".into(),
                [one] => format!("returns; {one} is still pending"),
                _ => format!("returns; {} are still pending", pending.join(", ")),
            }
        });
    }

    /// After the exit, whether a check wants to see what the leftover tasks do.
    pub(crate) fn wants_leftovers(&self) -> bool {
        self.0.with(|state| state.program.lingers || state.attachments.has_hook(Stage::Settled))
    }

    /// After the exit, has the leftover tasks dropped with no further poll.
    pub(crate) fn skip_leftovers(&self) {
        self.0.with(|state| {
            if state.program.life == Life::Settling && !state.record.failed() {
                state.program.lingers = false;
                state.end_settling();
            }
        });
    }

    /// Whether a step can still happen.
    pub(crate) fn has_future(&self) -> bool {
        self.0.with(|state| state.has_future())
    }

    /// Makes a pending step due at its earliest time.
    pub(crate) fn make_prompt(&self, step: u32) {
        self.0.with(|state| state.agenda.retime(step, Timing::Prompt));
    }

    pub(crate) fn status_of(&self, step: u32) -> Option<Status> {
        self.0.with(|state| Some(state.agenda.step(step).status))
    }

    /// Reads what has happened so far.
    pub(crate) fn inspect<R>(&self, read: impl FnOnce(&Recording) -> R) -> Option<R> {
        self.0.with(|state| Some(read(state.complete_record())))
    }

    /// Changes the verdict, however far the run has got.
    pub(crate) fn amend<R: Default>(&self, change: impl FnOnce(&mut RunVerdict) -> R) -> R {
        self.0.with(|state| change(&mut state.record.verdict))
    }

    #[cfg_attr(not(tokio_unstable), expect(dead_code))]
    pub(crate) fn tokio_seed(&self) -> u32 {
        self.0.with(|state| {
            let kind = state.record.names.kind_named(TOKIO_SEED);
            state.steering.seed(&mut state.record, kind)
        }) as u32
    }
}
