//! The steps of a run, and when each pending one is due.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::task::Waker;

use super::names::Key;
use super::step::Released;
use super::strategy::{Offer, Timing};
use super::trace::Subject;
use crate::time::{Millis, NEVER};

type Call = Box<dyn FnOnce(Released<'_>) + Send>;

pub(crate) enum Action {
    Nothing,
    Wake(Waker),
    Call(Call),
    /// A call that wakes no task.
    Unnoticed(Call),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Pending,
    Released,
    Cancelled,
}

/// Who decides a step's timing. A later variant outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Strategy,
    Plan,
    Script,
}

pub(crate) struct Step {
    pub(crate) offer: Offer,
    pub(crate) subject: Subject,
    pub(crate) action: Action,
    pub(crate) status: Status,
    pub(crate) timing: Timing,
    pub(crate) owner: Owner,
    pub(crate) is_news: bool,
    /// It has had another timing than the calm one, so the tape must name it.
    pub(crate) deviated: bool,
    pub(crate) pinned: bool,
    pub(crate) released_at: Option<Millis>,
    /// The beats from its creation to its end.
    pub(crate) life: (u64, u64),
}

impl Step {
    pub(crate) fn is_pending(&self) -> bool {
        matches!(self.status, Status::Pending)
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        matches!(self.status, Status::Cancelled)
    }

    pub(crate) fn waits_for_latest(&self) -> bool {
        matches!(self.timing, Timing::Latest | Timing::Asked)
    }

    /// Orders steps by time, then prompt before held, then by age.
    fn rank(&self) -> u128 {
        let time = match self.timing {
            Timing::Prompt => self.offer.earliest,
            Timing::At(time) => time,
            Timing::Latest | Timing::Asked => self.offer.latest,
        };
        (time as u128) << 64 | (self.waits_for_latest() as u128) << 32 | self.offer.id as u128
    }
}

#[derive(Default)]
pub(crate) struct Agenda {
    /// Every step of the run, by id.
    pub(crate) steps: Vec<Step>,
    /// Ranks. One that no longer matches its step is skipped.
    due: BinaryHeap<Reverse<u128>>,
    /// Asked steps whose earliest time is still to come.
    opening: BinaryHeap<Reverse<(Millis, u32)>>,
    /// Asked steps that can happen now.
    open: Vec<Offer>,
    /// The kinds of the pending steps, whatever their order.
    pub(crate) pending_kinds: u64,
    pub(crate) pending_news: u32,
}

impl Agenda {
    pub(crate) fn add(&mut self, step: Step, timing: Timing) {
        let id = step.offer.id;
        self.pending_kinds = self.pending_kinds.wrapping_add(weight(step.offer.key));
        self.pending_news += step.is_news as u32;
        self.steps.push(step);
        self.place(id, timing);
    }

    pub(crate) fn retime(&mut self, id: u32, timing: Timing) {
        if self.steps[id as usize].timing != timing {
            self.place(id, timing);
        }
    }

    fn place(&mut self, id: u32, timing: Timing) {
        let step = &mut self.steps[id as usize];
        step.timing = timing;
        step.deviated |= timing != step.offer.calm_timing();
        let rank = step.rank();
        if (rank >> 64) as Millis != NEVER {
            self.due.push(Reverse(rank));
        }
        if let Timing::Asked = timing {
            self.opening.push(Reverse((step.offer.earliest, id)));
        }
    }

    /// Ends a pending step. The action must be run or dropped with the world unlocked.
    pub(crate) fn end(&mut self, id: u32, status: Status, beat: u64) -> Action {
        let step = &mut self.steps[id as usize];
        if !step.is_pending() {
            return Action::Nothing;
        }
        step.status = status;
        step.life.1 = beat;
        self.pending_kinds = self.pending_kinds.wrapping_sub(weight(step.offer.key));
        self.pending_news -= step.is_news as u32;
        std::mem::replace(&mut step.action, Action::Nothing)
    }

    /// The step that is due first, and its time.
    pub(crate) fn first_due(&mut self) -> Option<(Millis, u32)> {
        while let Some(&Reverse(rank)) = self.due.peek() {
            let step = &self.steps[rank as u32 as usize];
            if step.is_pending() && step.rank() == rank {
                return Some(((rank >> 64) as Millis, rank as u32));
            }
            self.due.pop();
        }
        None
    }

    pub(crate) fn next_opening(&self) -> Millis {
        match self.opening.peek() {
            Some(Reverse((time, _))) => *time,
            None => NEVER,
        }
    }

    pub(crate) fn open(&mut self, now: Millis) -> &[Offer] {
        while self.next_opening() <= now {
            let Some(Reverse((_, id))) = self.opening.pop() else { break };
            self.open.push(self.steps[id as usize].offer);
        }
        let steps = &self.steps;
        self.open.retain(|offer| {
            let step = &steps[offer.id as usize];
            step.is_pending() && matches!(step.timing, Timing::Asked)
        });
        &self.open
    }

    pub(crate) fn pending(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.is_pending())
    }

    pub(crate) fn find(&self, key: Key) -> Option<&Step> {
        self.steps.iter().rev().find(|step| key.covers(step.offer.key))
    }

    pub(crate) fn clear(&mut self) {
        self.steps.clear();
        self.due.clear();
        self.opening.clear();
        self.open.clear();
        self.pending_kinds = 0;
        self.pending_news = 0;
    }
}

fn weight(key: Key) -> u64 {
    crate::digest::Digest::EMPTY.with(key.kind.0 as u64).0
}
