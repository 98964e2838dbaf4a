//! Decides what happens at one boundary between polls.

use super::agenda::{Action, STOP_STEP};
use super::observer::Surroundings;
use super::state::{Life, State};
use crate::model::{
    ActorId, Details, IdleWait, Kind, Millis, NEVER, Place, Release, Rule, Status, Stop, Violation, brief, sooner,
};

/// Keeps a loop without end from using up the machine's memory.
const MOST_EVENTS: usize = 3_000_000;
/// With no bound in force, a stop that has taken this many ticks hangs.
const HANG_TICKS: u64 = 1_000_000;
/// A spin costs real time for each move of the clock, so it is given up on sooner than a hang.
const SPIN_TIME: Millis = 3_600_000;
const LINGER_TICKS: u64 = 200;

/// What the tasks are doing at a boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// Some task may be runnable.
    Busy,
    /// Every task waits.
    Idle,
    /// Tasks have been runnable for so long that time must move anyway.
    Spinning,
}

pub(super) enum Decision {
    Release(u32),
    Continue,
    Wait(Millis),
    Settled,
    Kill,
    Over,
}

impl State {
    pub(super) fn decide(&mut self, boundary: Boundary) -> Decision {
        let idle = !matches!(boundary, Boundary::Busy);
        if self.record.trace.events.len() > MOST_EVENTS {
            let message = format!("one run has recorded more than {MOST_EVENTS} events");
            self.fail(
                Violation::new(Rule::UNSUPPORTED, message)
                    .detail("Look for a loop without end, or give the test less input."),
            );
            return Decision::Over;
        }
        if self.record.failed() {
            return Decision::Over;
        }
        match self.program.life {
            Life::Running | Life::Lingering => {}
            Life::Doomed | Life::CutOff => return Decision::Kill,
            Life::Settling => return self.settle(idle),
            Life::Dropping | Life::Over => return Decision::Over,
        }
        let is_fresh = self.observer.arrive(&self.record);
        if self.observer.is_on(&self.record) {
            self.observe(idle, is_fresh);
        }
        if let Some(id) = self.steered(boundary) {
            self.place(id, idle);
            return Decision::Release(id);
        }
        if !idle {
            return Decision::Continue;
        }
        let mut due = NEVER;
        if let Some((time, id)) = self.agenda.first_due() {
            // A spinning task could add a step that is due at once for ever, and the clock would never move.
            if time <= self.record.clock.now
                && (id < self.program.steps_at_last_wait || !matches!(boundary, Boundary::Spinning))
            {
                let step = self.agenda.step(id);
                if step.deviated && !step.waits_for_latest() {
                    self.place(id, true);
                }
                return Decision::Release(id);
            }
            due = time;
        }
        self.program.steps_at_last_wait = self.agenda.records().len() as u32;
        match self.limit(boundary) {
            Decision::Wait(limit) => Decision::Wait(self.wake_time(due, limit)),
            reached => reached,
        }
    }

    /// A fast path: the time at which the world next acts, if until then no boundary could change or show anything.
    pub(super) fn skip_until(&mut self) -> Option<Millis> {
        let now = self.record.clock.now;
        let is_plain = matches!(self.program.life, Life::Running) && !self.record.failed();
        if !is_plain || self.host.seems_stuck || self.steering.picks_anywhere() || self.wants_every_boundary() {
            return None;
        }
        if self.steering.may_pick() && !self.agenda.open(now).is_empty() {
            return None;
        }
        let due = match self.agenda.first_due() {
            Some((due, _)) => due,
            None => NEVER,
        };
        let wake = self.wake_time(due, sooner(self.deadline(Boundary::Idle), self.unasked_stop()));
        if wake > now { Some(wake) } else { None }
    }

    #[inline(always)]
    fn wake_time(&self, due: Millis, limit: Millis) -> Millis {
        sooner(sooner(due, limit), sooner(self.steering.wakes_at(), self.agenda.next_opening()))
    }

    /// Whether the host must come back after every poll.
    #[inline(always)]
    pub(super) fn counts_polls(&self) -> bool {
        self.steering.counts_polls()
            || self.observer.counts_polls(&self.record, &self.idle, self.host.empty_wake_ups)
            || self.must_cut_io()
    }

    #[inline(always)]
    pub(super) fn wants_every_boundary(&self) -> bool {
        self.observer.is_on(&self.record)
            || self.steering.is_scripted(&self.record)
            || self.must_cut_io()
            || self.host.without_fast_paths
    }

    /// A leftover task may open a real connection in any poll.
    #[inline(always)]
    fn must_cut_io(&self) -> bool {
        self.record.profile.has_unseen_io && self.has_exited()
    }

    fn observe(&mut self, idle: bool, is_fresh: bool) {
        let counts_polls = self.counts_polls();
        if idle || is_fresh || counts_polls {
            let (tasks, listens_for_stop) = (self.program.tasks, self.program.listens_for_stop);
            let around =
                Surroundings { tasks, pending_kinds: self.agenda.pending_kinds(), listens_for_stop, counts_polls };
            self.observer.log(&mut self.record, idle, around);
        }
    }

    /// The step that a script or the strategy wants at this very boundary.
    fn steered(&mut self, boundary: Boundary) -> Option<u32> {
        let idle = !matches!(boundary, Boundary::Busy);
        let scripted = self.steering.follow_scripts(&self.record, &mut self.agenda, idle);
        let picks = match boundary {
            Boundary::Busy => self.steering.picks_anywhere(),
            Boundary::Idle => self.steering.may_pick(),
            // It could pick a looping task's next step for ever.
            Boundary::Spinning => false,
        };
        if scripted.is_some() || !picks {
            return scripted;
        }
        let situation = self.situation(idle);
        self.steering.pick(&self.record, &mut self.agenda, situation)
    }

    /// After the exit only runnable tasks move, so that a cancellation can take effect.
    fn settle(&mut self, idle: bool) -> Decision {
        if !idle {
            return Decision::Continue;
        }
        match self.agenda.pending().find(|step| step.info.is_turn) {
            Some(turn) => Decision::Release(turn.info.id),
            None => Decision::Settled,
        }
    }

    pub(super) fn end_settling(&mut self) {
        self.record(Kind::SETTLED, Details::new(ActorId::TEST));
        self.program.milestone = self.record.clock.read();
        // A story ends at its failure, and not with the destructors that follow.
        if !self.record.failed() {
            self.program.life = if self.program.lingers { Life::Lingering } else { Life::Dropping };
        }
    }

    /// The next limit on the run, or what follows from reaching it.
    fn limit(&mut self, boundary: Boundary) -> Decision {
        let (now, milestone) = (self.record.clock.now, self.program.milestone);
        if let Life::Lingering = self.program.life {
            let end = milestone.time + self.record.profile.limits.linger;
            if now < end && self.record.clock.ticks < milestone.tick + LINGER_TICKS && self.program.tasks > 0 {
                return Decision::Wait(end);
            }
            self.program.life = Life::Dropping;
            return Decision::Over;
        }
        let (deadline, stop) = (self.deadline(boundary), self.unasked_stop());
        if deadline <= now {
            self.time_out(boundary);
            return Decision::Over;
        }
        if stop <= now {
            self.program.stopped_when_idle = true;
            self.place(STOP_STEP, true);
            return Decision::Release(STOP_STEP);
        }
        Decision::Wait(sooner(deadline, stop))
    }

    /// When the run will have been idle for so long that the stop request lands.
    fn unasked_stop(&self) -> Millis {
        let (limits, clock) = (&self.record.profile.limits, &self.record.clock);
        let is_short = matches!(self.record.idle_wait, IdleWait::Short)
            && self.program.listens_for_stop
            && self.steering.script_is_done();
        let limit = if is_short { &limits.short_idle } else { &limits.long_idle };
        match self.record.stop {
            Some(_) => NEVER,
            None if clock.ticks >= limit.total_ticks => clock.now,
            None if self.agenda.expects_progress() || self.steering.is_passing_time() => NEVER,
            None => self.idle.runs_out(limit, clock),
        }
    }

    /// When the run fails unless it has got further.
    fn deadline(&self, boundary: Boundary) -> Millis {
        let (from, hang) = (&self.program.milestone, self.record.profile.limits.hang);
        match (self.bounds.nearest(), &self.record.stop) {
            (Some(bound), _) => bound.deadline,
            (None, None) => NEVER,
            _ if self.record.clock.ticks >= from.tick + HANG_TICKS => self.record.clock.now,
            _ if matches!(boundary, Boundary::Spinning) => from.time + sooner(hang, SPIN_TIME),
            _ => from.time + hang,
        }
    }

    fn time_out(&mut self, boundary: Boundary) {
        let mut details = Details::new(ActorId::TEST);
        let (rule, message) = match self.bounds.nearest() {
            Some(bound) => {
                details.place = Some(Place::of(bound.site));
                (Rule::OVERRUN, format!("still not finished after {}", brief(bound.length)))
            }
            None => {
                let waited = self.record.clock.now - self.record.stopped_at().unwrap_or(self.program.milestone).time;
                (Rule::HANG, format!("the test body had not returned {} after the stop request", brief(waited)))
            }
        };
        details.describe("gives up waiting".into());
        let kind = self.kind(ActorId::TEST, "timeout");
        self.record(kind, details);
        let violation = match boundary {
            Boundary::Spinning => Violation::new(Rule::SPIN, format!("{message}, and a task never stops yielding")),
            _ => Violation::new(rule, message),
        };
        self.fail(Violation { detail: self.operations.describe(&self.record.names), ..violation });
    }

    /// Notes that a step happens here, and not where the baseline has it.
    fn place(&mut self, id: u32, idle: bool) {
        self.agenda.mark_placed(id);
        let at = self.observer.position(&self.record, idle);
        self.record.releases.push(Release { step: self.agenda.step(id).info.key, at });
    }

    /// Records the step's event, and gives its action.
    pub(super) fn release(&mut self, id: u32) -> Action {
        self.record.clock.ticks += 1;
        let last_progress = self.idle.last_tick();
        let action = self.agenda.end(id, Status::Released { at: self.record.clock.now }, self.record.clock.ticks);
        let pending = self.agenda.waiting(id);
        if pending.is_progress {
            self.idle.progressed(&self.record.clock);
        }
        let details = Details { description: pending.details.description.take(), ..pending.details };
        // The host is at this boundary already.
        (self.host.wants_every_boundary, self.host.asleep) = (false, false);
        self.record_quietly(self.agenda.step(id).info.key.kind, details);
        if id == STOP_STEP {
            self.stop(last_progress);
        }
        action
    }

    fn stop(&mut self, last_progress: u64) {
        let (at, events, tasks) = (self.record.clock.read(), self.record.trace.events.len(), self.program.tasks);
        self.record.stop =
            Some(Stop { at, events, tasks, in_flight: self.operations.kinds(), last_progress, finished: None });
        self.program.milestone = at;
        let situation = self.situation(false);
        for id in 0..self.agenda.records().len() as u32 {
            self.steering.retime(id, situation, &mut self.agenda);
        }
    }
}
