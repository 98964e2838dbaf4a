//! Everything that one run holds, and the few things that nearly every call does to it.

use std::any::Any;
use std::sync::Arc;
use std::task::Waker;
use std::time::Instant;

use super::agenda::{Action, Agenda, STOP_STEP};
use super::bounds::Bounds;
use super::idle::IdleTimer;
use super::observer::Observer;
use super::operations::Operations;
use super::steering::Steering;
use crate::model::{
    ActorId, Context, Details, Effect, Event, Findings, Ids, Key, Kind, Millis, Owner, Plan, Profile, Recording,
    Situation, StepInfo, Timestamp, Timing, Violation, Window,
};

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
    /// The run has failed. This is the time to add a [`World::note`](super::World::note).
    Failed,
}

/// How far the program has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Life {
    #[default]
    Running,
    /// It is to be killed at the next boundary.
    Doomed,
    /// The killed program's runtime is being dropped.
    CutOff,
    /// The test body has returned, and cancelled tasks are noticing it.
    Settling,
    /// Leftover tasks run on, to show what they touch.
    Lingering,
    /// The host is dropping the leftover tasks.
    Dropping,
    Over,
}

#[derive(Default)]
pub(super) struct Program {
    pub(super) life: Life,
    /// How often it has been killed.
    pub(super) epoch: u32,
    pub(super) tasks: u32,
    /// The latest stop request, end of a bound or start of lingering. Limits count from here.
    pub(super) milestone: Timestamp,
    pub(super) listens_for_stop: bool,
    /// The stop request landed because the run was idle.
    pub(super) stopped_when_idle: bool,
    pub(super) lingers: bool,
    /// How many steps there were when the world last had the host wait.
    pub(super) steps_at_last_wait: u32,
}

/// What the fakes have left with the run.
#[derive(Default)]
pub(super) struct Attachments {
    pub(super) hooks: Vec<Hook>,
    /// The hooks of the exit are running.
    pub(super) judging: bool,
    pub(super) shared: Vec<Box<dyn Any + Send>>,
    pub(super) stop_waiters: Vec<Option<Waker>>,
}

pub(super) struct Hook {
    pub(super) stage: Stage,
    pub(super) call: Box<dyn FnMut() + Send>,
}

impl Attachments {
    pub(super) fn has_hook(&self, stage: Stage) -> bool {
        self.hooks.iter().any(|hook| hook.stage == stage)
    }
}

/// When the host must be called back.
#[derive(Default)]
pub(super) struct HostLink {
    pub(super) waker: Option<Waker>,
    /// The host is parked, so a call from another thread must wake it.
    pub(super) asleep: bool,
    /// It wants the boundary after each event, and not only after one that a script waits for.
    pub(super) wants_every_boundary: bool,
    /// It is to count polls until the tasks are idle, which tells a spinning task from a blocked thread.
    pub(super) seems_stuck: bool,
    pub(super) without_fast_paths: bool,
    /// A reading of a clock that also moves during polls, and the run's time at it.
    pub(super) origin: Option<(Instant, Millis)>,
    /// Its timers wake it at multiples of this, with nothing to do.
    pub(super) empty_wake_ups: Option<Millis>,
}

impl HostLink {
    pub(super) fn wake(&self) {
        if let Some(waker) = &self.waker {
            waker.wake_by_ref();
        }
    }
}

pub(super) struct State {
    /// What the search knew before the run.
    pub(super) known: Arc<Findings>,
    pub(super) happens_anyway: Vec<Effect>,
    /// What has happened so far. The parts below add theirs at the end.
    pub(super) record: Recording,
    pub(super) program: Program,
    pub(super) agenda: Agenda,
    pub(super) steering: Steering,
    pub(super) idle: IdleTimer,
    pub(super) bounds: Bounds,
    pub(super) operations: Operations,
    pub(super) observer: Observer,
    pub(super) ids: Ids,
    pub(super) attachments: Attachments,
    pub(super) host: HostLink,
}

impl State {
    pub(super) fn new(profile: Profile, context: &Context, plan: &Plan) -> Box<State> {
        let mut state = Box::new(State {
            known: context.findings.clone(),
            happens_anyway: context.happens_anyway.clone(),
            record: Recording::new(profile, context, plan),
            program: Program::default(),
            agenda: Agenda::new(),
            steering: Steering::new(context, plan),
            idle: IdleTimer::new(plan),
            bounds: Bounds::default(),
            operations: Operations::default(),
            observer: Observer::new(plan.observe),
            ids: Ids::default(),
            attachments: Attachments::default(),
            host: HostLink { without_fast_paths: context.without_fast_paths, ..HostLink::default() },
        });
        state.record_quietly(Kind::START, Details::new(ActorId::TEST));
        let stop = state.new_step(Kind::STOP, Window::ANY_TIME, false);
        let owner = if state.steering.script_requests_stop() { Owner::Script } else { Owner::Strategy };
        state.add_step(stop, Details::new(ActorId::STOP), Action::Nothing, Timing::Latest, owner);
        state.steering.begin(&mut state.agenda);
        state
    }

    /// The recording, once the parts have added theirs.
    pub(super) fn complete_record(&mut self) -> &Recording {
        self.steering.add_to(&mut self.record);
        self.record.steps = self.agenda.records().to_vec();
        &self.record
    }

    /// Whether what the program does still counts.
    pub(super) fn is_live(&self) -> bool {
        !matches!(self.program.life, Life::CutOff | Life::Over)
    }

    /// Whether a step, choice or decision can still make a difference.
    pub(super) fn has_future(&self) -> bool {
        !matches!(self.program.life, Life::CutOff | Life::Dropping | Life::Over)
    }

    pub(super) fn has_exited(&self) -> bool {
        matches!(self.program.life, Life::Settling | Life::Lingering | Life::Dropping | Life::Over)
    }

    pub(super) fn situation(&self, idle: bool) -> Situation {
        Situation { now: self.record.clock.now, stopped: self.record.stop.is_some(), idle, is_repeat: false }
    }

    /// The host reads a clock that is not ours only between polls, and a poll takes time.
    pub(super) fn catch_up(&mut self) {
        if let Some((reading, time)) = self.host.origin {
            self.record.clock.now = self.record.clock.now.max(time + reading.elapsed().as_millis() as Millis);
        }
    }

    pub(super) fn actor(&mut self, name: &str) -> (ActorId, Arc<str>) {
        let names = &mut self.record.names;
        let known = match self.ids.steady(name, names) {
            Some(steady) => (names.actor(&steady).0, name.into()),
            None => names.actor(name),
        };
        self.record.actors.push(known.0);
        known
    }

    #[inline(always)]
    pub(super) fn kind(&mut self, actor: ActorId, name: &'static str) -> Kind {
        self.record.names.kind(actor, name)
    }

    pub(super) fn record(&mut self, kind: Kind, details: Details) {
        let awaited = self.record_quietly(kind, details);
        if awaited || self.host.wants_every_boundary || self.host.asleep {
            self.host.wake();
        }
    }

    /// Says whether a script was waiting for this event.
    pub(super) fn record_quietly(&mut self, kind: Kind, details: Details) -> bool {
        let counts = self.record.trace.counts(kind);
        counts.events += 1;
        let key = Key { kind, nth: counts.events };
        if counts.is_progress(details.item) {
            self.idle.progressed(&self.record.clock);
        }
        self.record.trace.events.push(Event { key, time: self.record.clock.now, details });
        self.steering.hear(key)
    }

    pub(super) fn new_step(&mut self, kind: Kind, window: Window, is_turn: bool) -> StepInfo {
        let counts = self.record.trace.counts(kind);
        counts.steps += 1;
        StepInfo {
            id: self.agenda.records().len() as u32,
            key: Key { kind, nth: counts.steps },
            name: self.record.names.digest(kind),
            earliest: self.record.clock.now.saturating_add(window.earliest),
            latest: self.record.clock.now.saturating_add(window.latest),
            is_turn,
        }
    }

    pub(super) fn add_step(&mut self, step: StepInfo, details: Details, action: Action, timing: Timing, owner: Owner) {
        let is_progress = !step.is_optional() && self.record.trace.counts(step.key.kind).is_progress(details.item);
        let pending = super::agenda::Pending { details, action, is_progress };
        self.agenda.add(step, pending, timing, owner, self.record.clock.ticks);
        if self.host.wants_every_boundary || self.host.asleep {
            self.host.wake();
        }
    }

    /// From here on a stop request can make a difference.
    pub(super) fn listen(&mut self) {
        if self.program.listens_for_stop || self.record.stop.is_some() {
            return;
        }
        self.program.listens_for_stop = true;
        self.record(Kind::LISTEN, Details::new(ActorId::TEST));
        if self.steering.may_pick() {
            self.steering.retime(STOP_STEP, self.situation(false), &mut self.agenda);
        }
    }

    pub(super) fn fail(&mut self, violation: Violation) {
        let binds = match self.program.life {
            Life::Running | Life::Doomed => true,
            Life::Settling | Life::Lingering | Life::Dropping => {
                self.attachments.judging || violation.rule.binds_leftovers()
            }
            Life::CutOff | Life::Over => false,
        };
        if binds {
            self.record.verdict.violations.push(violation);
            self.host.wake();
        }
    }

    /// Has the host end the program at its next boundary, unless it has ended.
    pub(super) fn interrupt(&mut self, life: Life) -> bool {
        let is_running = self.program.life == Life::Running;
        if is_running {
            self.program.life = life;
            self.host.wake();
        }
        is_running
    }
}
