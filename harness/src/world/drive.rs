//! The controls of a world, for whatever runs the program in it.

use std::task::Waker;
use std::time::Duration;

use super::agenda::Action;
use super::cursor::{STOP_STEP, Waiting};
use super::names::{ActorId, Kind};
use super::progress::Phase;
use super::schedule::{Boundary, Decision};
use super::step::Released;
use super::strategy::Asks;
use super::trace::{Subject, Told};
use super::{Actor, Patience, Stage, TaskNamer, World};
use crate::time::{Millis, NEVER, millis};

/// What a driver must do next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Next {
    /// Something happened, which may have woken a task. Ask again, as [`Boundary::Busy`].
    Acted,
    /// Let the next task run.
    Run {
        /// Come back after that one poll. Otherwise it is enough to come back when woken, or when idle.
        counting: bool,
    },
    /// Nothing is due. Move the clock no further than this many milliseconds from the start, if there is a limit.
    Wait(Option<u64>),
    /// Drop the program's tasks, then call [`Driver::restart`].
    Kill,
    /// The run is over. Drop the program's tasks, then call [`Driver::finish`].
    #[default]
    Over,
}

/// Runs one world. The default driver hosts the test body on tokio; `Search::drive` takes any other.
///
/// A driver calls [`Driver::next`] at each boundary until it gives [`Next::Over`].
#[derive(Clone, Debug)]
pub struct Driver(pub(crate) World);

impl Driver {
    /// The world to build the fakes on.
    pub fn world(&self) -> &World {
        &self.0
    }

    /// `waker` is woken when the driver must ask for [`Driver::next`] again.
    pub fn wake_with(&self, waker: &Waker) {
        let waker = waker.clone();
        drop(self.0.with(|state| state.driver.replace(waker)));
    }

    /// Gives the story a name for the task behind each call.
    pub fn name_tasks_with(&self, namer: TaskNamer) {
        self.0.0.task_namer.get_or_init(|| namer);
    }

    /// Sets how long a run goes without news before the stop request lands unasked: in most runs, and in the one
    /// that looks for late events.
    pub fn quiet_after(&self, usual: Duration, longest: Duration) {
        self.0.with(|state| {
            let (short, long) = state.patience;
            state.patience = (Patience { time: millis(usual), ..short }, Patience { time: millis(longest), ..long });
        });
    }

    /// Moves the clock forward to `now` milliseconds from the start. Says whether the boundary just after the move
    /// is wanted, ahead of the tasks that it wakes.
    pub fn advance_to(&self, now: u64) -> bool {
        self.0.with(|state| {
            state.run.asleep = false;
            if now > state.run.now {
                state.run.now = now;
                state.run.beat += 1;
            }
            matches!(state.asks, Asks::Always) || state.is_attentive()
        })
    }

    /// After [`Next::Acted`]: if no boundary matters before some later time, gives what [`Next::Wait`] would.
    /// That holds whether or not the act woke a task.
    pub(crate) fn lull(&self) -> Option<Millis> {
        self.0.with(|state| {
            let until = state.lull();
            state.run.asleep = until.is_some();
            until
        })
    }

    /// Counts one poll of a task.
    pub fn polled(&self) {
        self.0.with(|state| state.run.polls += 1);
    }

    /// Acts on this boundary. `tasks` is how many tasks the program has alive.
    pub fn next(&self, boundary: Boundary, tasks: usize) -> Next {
        self.act(boundary, tasks).0
    }

    /// As [`Driver::next`]. Also says whether the act is known to have woken no task.
    pub(crate) fn act(&self, boundary: Boundary, tasks: usize) -> (Next, bool) {
        let mut work = None;
        let next = self.0.with(|state| {
            state.run.tasks = tasks as u32;
            let next = match state.decide(boundary) {
                Decision::Release(id) => {
                    work = Some(Work::Step(id, state.release(id), state.trace.events.len() - 1));
                    Next::Acted
                }
                Decision::Settled => {
                    work = Some(Work::Settled);
                    Next::Acted
                }
                Decision::Kill => Next::Kill,
                Decision::Over => Next::Over,
                Decision::Continue => Next::Run { counting: state.counts_polls() || state.run.nudged },
                Decision::Wait(time) => {
                    state.run.asleep = true;
                    Next::Wait(if time == NEVER { None } else { Some(time as Millis) })
                }
            };
            if let Boundary::Idle = boundary {
                state.run.nudged = false;
            }
            if work.is_none() {
                state.run.attentive = state.is_attentive();
            }
            next
        });
        match (work, next) {
            (Some(Work::Step(STOP_STEP, ..)), _) => self.announce_stop(),
            (Some(Work::Step(_, Action::Wake(waker), _)), _) => waker.wake(),
            (Some(Work::Step(_, Action::Call(action), event)), _) => action(Released { world: &self.0, event }),
            (Some(Work::Step(_, Action::Unnoticed(action), event)), _) => {
                action(Released { world: &self.0, event });
                return (next, true);
            }
            (Some(Work::Settled), _) => {
                self.judge(Stage::Settled);
                self.0.with(|state| state.begin_lingering());
            }
            (_, Next::Kill) => self.cut_off(),
            (_, Next::Over) if !self.0.is_dropping_tasks() => self.finish(),
            _ => {}
        }
        (next, false)
    }

    /// Says that the program has exited, and has the fakes judge what it left.
    pub fn exit(&self) {
        self.exit_saying(ActorId::TEST, |state| state.parting_words());
    }

    /// As [`Driver::exit`], with this many tasks alive. A real exit polls none of them again, so neither does this one
    /// unless a check wants to see them.
    pub(crate) fn exit_leaving(&self, alive: usize) {
        self.exit();
        self.0.with(|state| {
            let is_watched = state.run.lingers || state.hooks.iter().any(|(stage, _)| *stage == Stage::Settled);
            state.run.leftovers_unseen = is_watched && state.run.exits_at_once && alive > 0;
            if state.run.phase == Phase::Settling
                && state.violations.is_empty()
                && (!is_watched || state.run.leftovers_unseen)
            {
                state.run.lingers = false;
                state.begin_lingering();
            }
        });
    }

    /// As [`Driver::exit`], with the driver's own line for the story.
    pub fn exit_as(&self, program: &Actor, words: String) {
        self.exit_saying(program.id, |_| words);
    }

    /// Lands the stop request now, unless it has landed or a script is letting time pass. For a driver that knows
    /// when a calm run has shown all that it has to show.
    pub fn request_stop(&self) {
        let lands = self.0.with(|state| {
            let pausing = [state.script.waiting, state.plan.waiting].iter().any(|on| matches!(on, Waiting::Time(_)));
            let lands = state.run.stop.is_none() && state.run.phase == Phase::Running && !pausing;
            if lands {
                state.release(STOP_STEP);
            }
            lands
        });
        if lands {
            self.announce_stop();
        }
    }

    fn exit_saying(&self, actor: ActorId, words: impl FnOnce(&super::State) -> String) {
        let narrated = self.0.is_narrated();
        let exits = self.0.with(|state| {
            if !state.violations.is_empty() || state.has_exited() {
                return false;
            }
            let told = narrated.then(|| Box::new(Told { task: None, text: words(state) }));
            state.record(Kind::RETURN, Subject { told, ..Subject::new(actor) });
            if state.run.stop.is_some() {
                state.run.stopped_at.get_or_insert(state.run.now);
            }
            state.run.phase = Phase::Settling;
            true
        });
        if exits {
            self.judge(Stage::Exit);
        }
    }

    /// Says that a killed program's tasks are gone.
    pub fn restart(&self) {
        self.0.with(|state| {
            state.run.epoch += 1;
            state.run.phase = Phase::Running;
        });
    }

    /// Ends the run now, if it has not ended.
    pub fn finish(&self) {
        if self.0.is_dropping_tasks() {
            self.judge(Stage::Dropped);
        }
        if self.0.with(|state| state.run.phase != Phase::Over && !state.violations.is_empty()) {
            self.0.run_hooks(Stage::Failed);
        }
        self.0.with(|state| state.run.phase = Phase::Over);
    }

    fn judge(&self, stage: Stage) {
        self.0.with(|state| state.run.judging = true);
        self.0.run_hooks(stage);
        self.0.with(|state| state.run.judging = false);
    }

    fn announce_stop(&self) {
        let (waiters, hooked) = self.0.with(|state| {
            let hooked = state.hooks.iter().any(|(stage, _)| *stage == Stage::Stop);
            state.run.stop_seen |= hooked && !state.has_exited();
            (std::mem::take(&mut state.stop_waiters), hooked)
        });
        if hooked {
            self.0.run_hooks(Stage::Stop);
        }
        self.0.run_hooks(Stage::Drain);
        for waiter in waiters.into_iter().flatten() {
            waiter.wake();
        }
    }

    fn cut_off(&self) {
        let is_halted = !self.0.is_live();
        if is_halted {
            return;
        }
        self.0.with(|state| state.record(Kind::KILL, Subject::new(ActorId::STOP)));
        self.0.run_hooks(Stage::Kill);
        self.0.with(|state| state.run.phase = Phase::CutOff);
    }
}

/// What is left to do once the world is unlocked.
enum Work {
    Step(u32, Action, usize),
    Settled,
}

impl super::State {
    fn parting_words(&self) -> String {
        let mut pending: Vec<&str> = self.activities.iter().flatten().map(|left| &**self.names.of(left.kind)).collect();
        pending.sort_unstable();
        pending.dedup();
        match pending[..] {
            [] => "returns".into(),
            [one] => format!("returns; {one} is still pending"),
            _ => format!("returns; {} are still pending", pending.join(", ")),
        }
    }
}
