//! Follows one script through a run.

use std::collections::{BTreeMap, BTreeSet};

use super::agenda::{Agenda, Owner};
use super::names::{Key, Op};
use super::strategy::Timing;
use super::trace::Trace;
use crate::script::Directive;
use crate::time::{Millis, NEVER, millis};

/// The stop request is the first step of every run.
pub(crate) const STOP_STEP: u32 = 0;

/// The part of a run that a cursor reads and steers.
pub(crate) struct Stage<'a> {
    pub(crate) trace: &'a mut Trace,
    pub(crate) agenda: &'a mut Agenda,
    pub(crate) now: Millis,
    pub(crate) polls: u64,
    pub(crate) idle: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Waiting {
    Done,
    Nothing,
    Event(Key),
    Time(Millis),
    Polls(u64),
    Idle,
    /// For a step to be created, or to reach this earliest time.
    Step(Millis),
}

pub(crate) struct Cursor {
    owner: Owner,
    pub(crate) ops: Vec<Op>,
    next: usize,
    pub(crate) waiting: Waiting,
    /// Events before this index cannot satisfy a wait for the next occurrence.
    seen: usize,
    held: BTreeSet<Key>,
    chosen: BTreeMap<Key, usize>,
    /// The first release that came too late for its step.
    skipped: Option<usize>,
}

impl Cursor {
    pub(crate) fn new(owner: Owner, ops: Vec<Op>) -> Cursor {
        let (mut held, mut held_later) = (BTreeSet::new(), BTreeSet::new());
        for op in &ops {
            match op {
                Directive::Hold(step) => drop(held_later.insert(*step)),
                Directive::Release(step) if !held_later.contains(step) && !held_later.contains(&step.any()) => {
                    held.insert(*step);
                }
                _ => {}
            }
        }
        let waiting = if ops.is_empty() { Waiting::Done } else { Waiting::Nothing };
        Cursor { owner, ops, next: 0, waiting, seen: 0, held, chosen: BTreeMap::new(), skipped: None }
    }

    fn advance(&mut self) {
        self.next += 1;
        if self.next == self.ops.len() {
            self.waiting = Waiting::Done;
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        matches!(self.waiting, Waiting::Done)
    }

    /// Whether no boundary matters to it before its event or its time has come.
    pub(crate) fn is_dormant(&self, now: Millis) -> bool {
        match self.waiting {
            Waiting::Done | Waiting::Event(_) => true,
            Waiting::Time(time) => time > now,
            _ => false,
        }
    }

    /// Says whether this is the event that it waits for.
    pub(crate) fn hear(&mut self, event: Key) -> bool {
        let is_awaited = matches!(self.waiting, Waiting::Event(awaited) if awaited.covers(event));
        if is_awaited {
            self.waiting = Waiting::Nothing;
        }
        is_awaited
    }

    pub(crate) fn requests_stop(&self) -> bool {
        self.ops.contains(&Directive::Stop)
    }

    /// Whether the line that requests the stop is still to come.
    pub(crate) fn owes_stop(&self) -> bool {
        self.ops[self.next..].contains(&Directive::Stop)
    }

    pub(crate) fn holds(&self, step: Key) -> bool {
        !self.held.is_empty() && (self.held.contains(&step) || self.held.contains(&step.any()))
    }

    pub(crate) fn chosen(&self, choice: Key) -> Option<usize> {
        if self.chosen.is_empty() {
            return None;
        }
        self.chosen.get(&choice).or_else(|| self.chosen.get(&choice.any())).copied()
    }

    pub(crate) fn wakes_at(&self) -> Millis {
        match self.waiting {
            Waiting::Time(time) | Waiting::Step(time) => time,
            _ => NEVER,
        }
    }

    /// The first line that the run did not follow.
    pub(crate) fn missed(&self) -> Option<usize> {
        self.skipped.or((!self.is_done()).then_some(self.next))
    }

    /// Follows the opening holds and choices, which must be in place before the program starts.
    pub(crate) fn begin(&mut self, agenda: &mut Agenda) {
        while let Some(&op) = self.ops.get(self.next) {
            match op {
                Directive::Hold(step) => self.hold(step, agenda),
                Directive::Choose(choice, option) => drop(self.chosen.insert(choice, option)),
                _ => return,
            }
            self.advance();
        }
    }

    /// Follows the script until it must wait, or gives the step to release at this boundary.
    pub(crate) fn follow(&mut self, stage: &mut Stage<'_>) -> Option<u32> {
        while let Some(&op) = self.ops.get(self.next) {
            let mut release = None;
            self.waiting = match (op, self.waiting) {
                (Directive::Hold(_) | Directive::Choose(..), _) => {
                    self.begin(stage.agenda);
                    continue;
                }
                (Directive::WaitFor(event), _) => self.wait_for(event, stage.trace),
                (Directive::Pass(_), Waiting::Time(time)) => until(stage.now >= time, self.waiting),
                (Directive::Pass(time), _) => until(time.is_zero(), Waiting::Time(stage.now + millis(time))),
                (Directive::Polls(_), Waiting::Polls(polls)) => until(stage.idle || stage.polls >= polls, self.waiting),
                (Directive::Polls(polls), _) => {
                    until(stage.idle || polls == 0, Waiting::Polls(stage.polls + polls as u64))
                }
                (Directive::Settle, _) => until(stage.idle, Waiting::Idle),
                (Directive::IfPossible, _) => Waiting::Nothing,
                (Directive::Stop, _) => self.release(Key::STOP, stage, &mut release),
                (Directive::Release(step), _) => self.release(step, stage, &mut release),
            };
            if !matches!(self.waiting, Waiting::Nothing) {
                return None;
            }
            if !matches!(op, Directive::WaitFor(_) | Directive::IfPossible) {
                self.seen = stage.trace.events.len();
            }
            self.advance();
            if release.is_some() {
                // What the woken tasks do first must meet the holds and choices that come next.
                if self.ops.get(self.next) == Some(&Directive::IfPossible) {
                    self.advance();
                    self.begin(stage.agenda);
                }
                return release;
            }
        }
        None
    }

    fn wait_for(&mut self, event: Key, trace: &mut Trace) -> Waiting {
        if event.nth > 0 {
            if trace.counts(event.kind).events < event.nth {
                return Waiting::Event(event);
            }
            let index = trace.events.iter().rposition(|past| past.key == event);
            self.seen = self.seen.max(index.map_or(0, |index| index + 1));
            return Waiting::Nothing;
        }
        while let Some(past) = trace.events.get(self.seen) {
            self.seen += 1;
            if event.covers(past.key) {
                return Waiting::Nothing;
            }
        }
        Waiting::Event(event)
    }

    fn hold(&mut self, steps: Key, agenda: &mut Agenda) {
        self.held.insert(steps);
        for id in 0..agenda.steps.len() {
            let step = &mut agenda.steps[id];
            if step.is_pending() && step.owner <= self.owner && steps.covers(step.offer.key) {
                step.owner = self.owner;
                agenda.retime(id as u32, Timing::Latest);
            }
        }
    }

    fn release(&mut self, steps: Key, stage: &mut Stage<'_>, release: &mut Option<u32>) -> Waiting {
        let step = match steps.nth {
            0 => stage.agenda.pending().find(|step| steps.covers(step.offer.key)),
            _ if steps == Key::STOP => stage.agenda.steps.first(),
            nth if stage.trace.counts(steps.kind).steps < nth => None,
            _ => stage.agenda.find(steps),
        };
        match step {
            None => return Waiting::Step(NEVER),
            Some(step) if step.owner > self.owner => {}
            Some(step) if !step.is_pending() => self.skipped = self.skipped.or(Some(self.next)),
            Some(step) if step.offer.earliest > stage.now => return Waiting::Step(step.offer.earliest),
            Some(step) => *release = Some(step.offer.id),
        }
        if self.held.remove(&steps) && steps.nth == 0 {
            self.lift(steps, *release, stage.agenda);
        }
        Waiting::Nothing
    }

    /// Lets the other steps under a lifted hold follow the one that is released.
    fn lift(&self, steps: Key, released: Option<u32>, agenda: &mut Agenda) {
        let others = agenda.pending().filter(|step| steps.covers(step.offer.key) && Some(step.offer.id) != released);
        for id in others.map(|step| step.offer.id).collect::<Vec<_>>() {
            agenda.retime(id, Timing::Prompt);
        }
    }
}

fn until(over: bool, waiting: Waiting) -> Waiting {
    if over { Waiting::Nothing } else { waiting }
}
