//! Decides what happens at one boundary between polls.

use super::agenda::{Action, Owner, Status};
use super::cursor::{STOP_STEP, Stage, Waiting};
use super::names::{ActorId, Kind};
use super::progress::Phase;
use super::quiet::Patience;
use super::state::State;
use super::strategy::{Asks, Scene};
use super::tape::{Pin, Position};
use super::trace::Subject;
use crate::rule::{Rule, Violation};
use crate::time::{Millis, NEVER, sooner};

/// Keeps a loop without end from using up the machine's memory.
const MOST_EVENTS: usize = 3_000_000;

/// How long leftover tasks run on when there is something that they could touch.
const LINGER: Patience = Patience { time: 600_000, beats: 200, total_beats: 0 };
const REAL_LINGER: Patience = Patience { time: 50, ..LINGER };

/// What the tasks are doing at a boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// Some task may be runnable.
    Busy,
    /// Every task waits.
    Idle,
    /// Tasks have been runnable for so long that time must move anyway.
    Stalled,
}

pub(crate) enum Decision {
    Release(u32),
    Continue,
    Wait(Millis),
    Settled,
    Kill,
    Over,
}

impl State {
    pub(crate) fn decide(&mut self, boundary: Boundary) -> Decision {
        let idle = !matches!(boundary, Boundary::Busy);
        if self.trace.events.len() > MOST_EVENTS {
            let message = format!("one run has recorded more than {MOST_EVENTS} events");
            self.fail(
                Violation::new(Rule::UNSUPPORTED, message)
                    .detail("Look for a loop without end, or give the test less input."),
            );
            return Decision::Over;
        }
        if !self.violations.is_empty() {
            return Decision::Over;
        }
        match self.run.phase {
            Phase::Running | Phase::Lingering => {}
            Phase::Doomed | Phase::CutOff => return Decision::Kill,
            Phase::Settling => return self.settle(idle),
            Phase::Dropping | Phase::Over => return Decision::Over,
        }
        let fresh = self.anchor();
        if self.is_watched() {
            self.observe(idle, fresh);
        }
        if let Some(id) = self.steered(boundary) {
            self.pin(id, idle);
            return Decision::Release(id);
        }
        if !idle {
            return Decision::Continue;
        }

        let stall_mark = match boundary {
            Boundary::Stalled => self.run.stall_mark,
            _ => u32::MAX,
        };
        let mut due = NEVER;
        if let Some((time, id)) = self.agenda.first_due() {
            if time <= self.run.now && id < stall_mark {
                let step = &self.agenda.steps[id as usize];
                if step.deviated && !step.waits_for_latest() {
                    self.pin(id, true);
                }
                return Decision::Release(id);
            }
            due = time;
        }
        self.run.stall_mark = self.agenda.steps.len() as u32;
        match self.limit(boundary) {
            Decision::Wait(limit) => Decision::Wait(self.wake_time(due, limit)),
            reached => reached,
        }
    }

    /// The time at which the world next acts, if until then no boundary could change or show anything.
    pub(crate) fn lull(&mut self) -> Option<Millis> {
        let now = self.run.now;
        let is_asked = match self.asks {
            Asks::Never => false,
            Asks::WhenIdle => !self.agenda.open(now).is_empty(),
            Asks::Always => true,
        };
        let is_plain = matches!(self.run.phase, Phase::Running)
            && self.violations.is_empty()
            && !self.run.nudged
            && self.control.is_none();
        if is_asked || !is_plain || self.is_attentive() {
            return None;
        }
        let due = match self.agenda.first_due() {
            Some((due, _)) if due <= now => return None,
            Some((due, _)) => due,
            None => NEVER,
        };
        let wake = self.wake_time(due, sooner(self.deadline(Boundary::Idle), self.unasked_stop()));
        if wake > now { Some(wake) } else { None }
    }

    fn wake_time(&self, due: Millis, limit: Millis) -> Millis {
        let scripted = sooner(self.script.wakes_at(), self.plan.wakes_at());
        sooner(sooner(due, limit), sooner(scripted, self.agenda.next_opening()))
    }

    /// Whether the driver must come back after every poll.
    pub(crate) fn counts_polls(&self) -> bool {
        matches!(self.asks, Asks::Always)
            || self.must_cut_sockets()
            || (self.is_watched() && self.watches_closely())
            || matches!(self.script.waiting, Waiting::Polls(_) | Waiting::Step(NEVER))
            || matches!(self.plan.waiting, Waiting::Polls(_) | Waiting::Step(NEVER))
    }

    pub(crate) fn is_attentive(&self) -> bool {
        self.is_watched() || self.is_scripted() || self.must_cut_sockets()
    }

    /// A leftover task may open a real connection in any poll.
    fn must_cut_sockets(&self) -> bool {
        self.real_time && self.has_exited()
    }

    /// Whether a script may act at the next boundary. A real clock can reach its time at any of them.
    fn is_scripted(&self) -> bool {
        match self.real_time {
            true => !self.script.is_done() || !self.plan.is_done(),
            false => !self.script.is_dormant(self.run.now) || !self.plan.is_dormant(self.run.now),
        }
    }

    /// The step that a script or the strategy wants at this very boundary.
    fn steered(&mut self, boundary: Boundary) -> Option<u32> {
        let idle = !matches!(boundary, Boundary::Busy);
        if self.is_scripted() {
            let (now, polls) = (self.run.now, self.run.polls);
            let mut stage = Stage { trace: &mut self.trace, agenda: &mut self.agenda, now, polls, idle };
            let release = self.script.follow(&mut stage).or_else(|| self.plan.follow(&mut stage));
            if release.is_some() {
                return release;
            }
        }
        // In a stall a strategy could pick a looping task's next step for ever, and the clock would never move.
        if !matches!(
            (self.asks, boundary),
            (Asks::Always, Boundary::Busy) | (Asks::Always | Asks::WhenIdle, Boundary::Idle)
        ) {
            return None;
        }
        // A driver may show one boundary many times, and how many must not matter.
        let here = (self.trace.events.len(), self.run.now, self.run.polls, self.agenda.steps.len());
        let is_repeat = self.run.asked.is_some_and(|(boundary, _)| boundary == here);
        if is_repeat && (!idle || self.run.asked == Some((here, true))) {
            return None;
        }
        self.run.asked = Some((here, idle));
        let scene = Scene { is_repeat, ..self.scene(idle) };
        match self.agenda.open(scene.now) {
            [] => None,
            open => self.strategy.pick(open, scene).map(|index| open[index].id),
        }
    }

    /// After the exit only runnable tasks move, so that a cancellation can take effect.
    fn settle(&mut self, idle: bool) -> Decision {
        if !idle {
            return Decision::Continue;
        }
        match self.agenda.pending().find(|step| step.offer.is_turn) {
            Some(turn) => Decision::Release(turn.offer.id),
            None => Decision::Settled,
        }
    }

    /// The next limit of the run's phase, or what follows from reaching it.
    fn limit(&mut self, boundary: Boundary) -> Decision {
        let (now, beat, milestone) = (self.run.now, self.run.beat, self.run.milestone);
        if let Phase::Lingering = self.run.phase {
            let linger = if self.real_time { REAL_LINGER } else { LINGER };
            let end = milestone.time + linger.time;
            let over = now >= end || beat >= milestone.beat + linger.beats || self.run.tasks == 0;
            if !over {
                return Decision::Wait(end);
            }
            self.run.phase = Phase::Dropping;
            return Decision::Over;
        }
        if let Some(end) = self.control {
            return if now >= end { Decision::Over } else { Decision::Wait(end) };
        }
        let (deadline, stop) = (self.deadline(boundary), self.unasked_stop());
        if deadline <= now {
            self.time_out(boundary);
            return Decision::Over;
        }
        if stop <= now {
            self.run.stopped_at_rest = true;
            self.pin(STOP_STEP, true);
            return Decision::Release(STOP_STEP);
        }
        Decision::Wait(sooner(deadline, stop))
    }

    /// When the run will have been quiet for so long that the stop request lands.
    fn unasked_stop(&self) -> Millis {
        let patient = self.patient || !self.run.listening || !self.script.is_done();
        let patience = if patient { &self.patience.1 } else { &self.patience.0 };
        let expects_news = self.agenda.pending_news > 0
            || matches!(self.script.waiting, Waiting::Time(_))
            || matches!(self.plan.waiting, Waiting::Time(_));
        match self.run.stop {
            Some(_) => NEVER,
            None if self.run.beat >= patience.total_beats => self.run.now,
            None if expects_news => NEVER,
            None => patience.ends(self.run.news, self.mark()).max(self.quiet_from),
        }
    }

    /// Notes a new anchor, and says whether there was one.
    pub(crate) fn anchor(&mut self) -> bool {
        let (events, now) = (self.trace.events.len(), self.run.now);
        let fresh = self.run.anchored.0 != events || self.run.anchored.1 != now;
        if fresh {
            self.run.anchored = (events, now, self.run.polls);
        }
        fresh
    }

    pub(super) fn position(&self, idle: bool) -> Position {
        let anchor = &self.trace.events[self.trace.events.len() - 1];
        let polls = if idle { None } else { Some((self.run.polls - self.run.anchored.2) as u32) };
        Position { anchor: anchor.key, after: self.run.now - anchor.time, polls }
    }

    fn pin(&mut self, id: u32, idle: bool) {
        let at = self.position(idle);
        let step = &mut self.agenda.steps[id as usize];
        step.pinned = true;
        self.pins.push(Pin { step: step.offer.key, at });
    }

    /// Records the step's event. The action must be run with the world unlocked.
    pub(crate) fn release(&mut self, id: u32) -> Action {
        self.run.beat += 1;
        if id == STOP_STEP {
            self.run.news_before_stop = self.run.news.beat;
        }
        let action = self.agenda.end(id, Status::Released, self.run.beat);
        if self.agenda.steps[id as usize].is_news {
            self.heard_news();
        }
        let step = &mut self.agenda.steps[id as usize];
        let subject = Subject { told: step.subject.told.take(), ..step.subject };
        let kind = step.offer.key.kind;
        step.released_at = Some(self.run.now);
        // The driver is at this boundary already.
        (self.run.attentive, self.run.asleep) = (false, false);
        self.record_quietly(kind, subject);
        if id == STOP_STEP {
            self.stop();
        }
        action
    }

    fn stop(&mut self) {
        self.run.stop = Some(self.mark());
        self.run.milestone = self.mark();
        self.run.events_at_stop = self.trace.events.len();
        self.run.tasks_at_stop = self.run.tasks;
        self.in_flight_at_stop.extend(self.activities.iter().flatten().map(|activity| activity.kind));
        let scene = self.scene(false);
        for id in 0..self.agenda.steps.len() {
            let step = &self.agenda.steps[id];
            if step.is_pending() && step.owner == Owner::Strategy {
                let timing = self.strategy.timing(&step.offer, scene);
                self.agenda.retime(id as u32, timing);
            }
        }
    }

    pub(crate) fn begin_lingering(&mut self) {
        self.record(Kind::SETTLED, Subject::new(ActorId::TEST));
        self.run.milestone = self.mark();
        self.run.phase = if self.run.lingers { Phase::Lingering } else { Phase::Dropping };
    }
}
