//! Follows one script through a run.

use std::collections::{BTreeMap, BTreeSet};

use super::agenda::Agenda;
use crate::model::{Directive, Followed, Key, Millis, NEVER, Op, Owner, Recording, Timing, Trace, millis};

#[derive(Clone, Copy, Debug)]
enum Waiting {
    Done,
    Nothing,
    Event(Key),
    Time(Millis),
    Polls(u64),
    Idle,
    /// For a step to be created, or to reach this earliest time.
    Step(Millis),
}

pub(super) struct Cursor {
    owner: Owner,
    ops: Vec<Op>,
    next: usize,
    waiting: Waiting,
    /// Events before this index cannot satisfy a wait for the next occurrence.
    seen: usize,
    held: BTreeSet<Key>,
    chosen: BTreeMap<Key, usize>,
    /// The first release that came too late for its step.
    skipped: Option<usize>,
}

impl Cursor {
    pub(super) fn new(owner: Owner, ops: Vec<Op>) -> Cursor {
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

    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        matches!(self.waiting, Waiting::Done)
    }

    /// Whether no boundary matters to it before its event or its time has come.
    #[inline(always)]
    pub(super) fn is_dormant(&self, now: Millis) -> bool {
        match self.waiting {
            Waiting::Done | Waiting::Event(_) => true,
            Waiting::Time(time) => time > now,
            _ => false,
        }
    }

    /// Says whether this is the event that it waits for.
    pub(super) fn hear(&mut self, event: Key) -> bool {
        let is_awaited = matches!(self.waiting, Waiting::Event(awaited) if awaited.covers(event));
        if is_awaited {
            self.waiting = Waiting::Nothing;
        }
        is_awaited
    }

    pub(super) fn requests_stop(&self) -> bool {
        self.ops.contains(&Directive::Stop)
    }

    pub(super) fn is_passing_time(&self) -> bool {
        matches!(self.waiting, Waiting::Time(_))
    }

    #[inline(always)]
    pub(super) fn needs_polls_counted(&self) -> bool {
        matches!(self.waiting, Waiting::Polls(_) | Waiting::Step(NEVER))
    }

    pub(super) fn holds(&self, step: Key) -> bool {
        !self.held.is_empty() && (self.held.contains(&step) || self.held.contains(&step.any()))
    }

    pub(super) fn chosen(&self, choice: Key) -> Option<usize> {
        if self.chosen.is_empty() {
            return None;
        }
        self.chosen.get(&choice).or_else(|| self.chosen.get(&choice.any())).copied()
    }

    pub(super) fn wakes_at(&self) -> Millis {
        match self.waiting {
            Waiting::Time(time) | Waiting::Step(time) => time,
            _ => NEVER,
        }
    }

    pub(super) fn followed(&self) -> Followed {
        if self.ops.is_empty() {
            return Followed::default();
        }
        let (missed, requests_stop) = (self.skipped.or((!self.is_done()).then_some(self.next)), self.requests_stop());
        Followed { missed, requests_stop, owes_stop: requests_stop && self.ops[self.next..].contains(&Directive::Stop) }
    }

    /// Follows the opening holds and choices, which must be in place before the program starts.
    pub(super) fn begin(&mut self, agenda: &mut Agenda) {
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
    pub(super) fn follow(&mut self, run: &Recording, agenda: &mut Agenda, idle: bool) -> Option<u32> {
        while let Some(&op) = self.ops.get(self.next) {
            let mut release = None;
            self.waiting = match (op, self.waiting) {
                (Directive::Hold(_) | Directive::Choose(..), _) => {
                    self.begin(agenda);
                    continue;
                }
                (Directive::WaitFor(event), _) => self.wait_for(event, &run.trace),
                (Directive::Pass(_), Waiting::Time(time)) => until(run.clock.now >= time, self.waiting),
                (Directive::Pass(time), _) => until(time.is_zero(), Waiting::Time(run.clock.now + millis(time))),
                (Directive::Polls(_), Waiting::Polls(polls)) => until(idle || run.clock.polls >= polls, self.waiting),
                (Directive::Polls(polls), _) => {
                    until(idle || polls == 0, Waiting::Polls(run.clock.polls + polls as u64))
                }
                (Directive::Settle, _) => until(idle, Waiting::Idle),
                (Directive::IfPossible, _) => Waiting::Nothing,
                (Directive::Stop, _) => self.release(Key::STOP, run, agenda, &mut release),
                (Directive::Release(step), _) => self.release(step, run, agenda, &mut release),
            };
            if !matches!(self.waiting, Waiting::Nothing) {
                return None;
            }
            if !matches!(op, Directive::WaitFor(_) | Directive::IfPossible) {
                self.seen = run.trace.events.len();
            }
            self.advance();
            if release.is_some() {
                // What the woken tasks do first must meet the holds and choices that come next.
                if self.ops.get(self.next) == Some(&Directive::IfPossible) {
                    self.advance();
                    self.begin(agenda);
                }
                return release;
            }
        }
        None
    }

    fn wait_for(&mut self, event: Key, trace: &Trace) -> Waiting {
        if event.nth > 0 {
            if trace.of(event.kind).events < event.nth {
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
        agenda.hold(steps, self.owner);
    }

    fn release(&mut self, steps: Key, run: &Recording, agenda: &mut Agenda, release: &mut Option<u32>) -> Waiting {
        let step = match steps.nth {
            0 => agenda.pending().find(|step| steps.covers(step.info.key)),
            _ if steps == Key::STOP => agenda.records().first(),
            nth if run.trace.of(steps.kind).steps < nth => None,
            _ => agenda.find(steps),
        };
        match step {
            None => return Waiting::Step(NEVER),
            Some(step) if step.owner > self.owner => {}
            Some(step) if !step.is_pending() => self.skipped = self.skipped.or(Some(self.next)),
            Some(step) if step.info.earliest > run.clock.now => return Waiting::Step(step.info.earliest),
            Some(step) => *release = Some(step.info.id),
        }
        if self.held.remove(&steps) && steps.nth == 0 {
            self.lift(steps, *release, agenda);
        }
        Waiting::Nothing
    }

    /// Lets the other steps under a lifted hold follow the one that is released.
    fn lift(&self, steps: Key, released: Option<u32>, agenda: &mut Agenda) {
        let others = agenda.pending().filter(|step| steps.covers(step.info.key) && Some(step.info.id) != released);
        for id in others.map(|step| step.info.id).collect::<Vec<_>>() {
            agenda.retime(id, Timing::Prompt);
        }
    }
}

fn until(over: bool, waiting: Waiting) -> Waiting {
    if over { Waiting::Nothing } else { waiting }
}
