//! The steps of a run, and when each pending one is due.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::task::Waker;

use crate::model::{Details, Digest, Key, Millis, NEVER, Owner, Status, StepInfo, StepRecord, Timing};

/// The stop request is the first step of every run.
pub(super) const STOP_STEP: u32 = 0;

pub(super) type Call = Box<dyn FnOnce(super::Released<'_>) + Send>;

/// What a step does. It must be run or dropped with the world unlocked.
pub(super) enum Action {
    Nothing,
    Wake(Waker),
    Call(Call),
    /// A call that wakes no task.
    Unnoticed(Call),
}

/// What a step needs only until it happens.
pub(super) struct Pending {
    pub(super) details: Details,
    pub(super) action: Action,
    pub(super) is_progress: bool,
}

pub(super) struct Agenda {
    /// These two have every step of the run, by id.
    records: Vec<StepRecord>,
    pending: Vec<Pending>,
    /// Ranks. One that no longer matches its step is skipped.
    due: BinaryHeap<Reverse<u128>>,
    /// Picked steps whose earliest time is still to come, with their ids.
    opening: BinaryHeap<Reverse<(Millis, u32)>>,
    /// Picked steps that can happen now.
    open: Vec<StepInfo>,
    pending_kinds: u64,
    pending_progress: u32,
}

/// Orders steps by time, then prompt before held, then by age.
fn rank(step: &StepRecord) -> u128 {
    let time = match step.timing {
        Timing::Prompt => step.info.earliest,
        Timing::At(time) => time,
        Timing::Latest | Timing::Picked => step.info.latest,
    };
    (time as u128) << 64 | (step.waits_for_latest() as u128) << 32 | step.info.id as u128
}

fn weight(key: Key) -> u64 {
    Digest::EMPTY.with(key.kind.0 as u64).0
}

impl Agenda {
    pub(super) fn new() -> Agenda {
        Agenda {
            records: Vec::with_capacity(32),
            pending: Vec::with_capacity(32),
            due: BinaryHeap::with_capacity(16),
            opening: BinaryHeap::new(),
            open: Vec::new(),
            pending_kinds: 0,
            pending_progress: 0,
        }
    }

    #[inline(always)]
    pub(super) fn records(&self) -> &Vec<StepRecord> {
        &self.records
    }

    #[inline(always)]
    pub(super) fn step(&self, id: u32) -> &StepRecord {
        &self.records[id as usize]
    }

    pub(super) fn waiting(&mut self, id: u32) -> &mut Pending {
        &mut self.pending[id as usize]
    }

    /// Of the kinds of the pending steps, whatever their order.
    pub(super) fn pending_kinds(&self) -> u64 {
        self.pending_kinds
    }

    #[inline(always)]
    pub(super) fn expects_progress(&self) -> bool {
        self.pending_progress > 0
    }

    pub(super) fn add(&mut self, info: StepInfo, pending: Pending, timing: Timing, owner: Owner, created: u64) {
        self.pending_kinds = self.pending_kinds.wrapping_add(weight(info.key));
        self.pending_progress += pending.is_progress as u32;
        let (status, ended) = (Status::Pending, u64::MAX);
        self.records.push(StepRecord { info, status, timing, owner, deviated: false, placed: false, created, ended });
        self.pending.push(pending);
        self.enqueue(info.id, timing);
    }

    pub(super) fn retime(&mut self, id: u32, timing: Timing) {
        if self.records[id as usize].timing != timing {
            self.enqueue(id, timing);
        }
    }

    /// Holds the pending steps that `steps` covers, unless somebody who outranks `owner` has timed them.
    pub(super) fn hold(&mut self, steps: Key, owner: Owner) {
        for id in 0..self.records.len() {
            let step = &mut self.records[id];
            if step.is_pending() && step.owner <= owner && steps.covers(step.info.key) {
                step.owner = owner;
                self.retime(id as u32, Timing::Latest);
            }
        }
    }

    pub(super) fn mark_placed(&mut self, id: u32) {
        self.records[id as usize].placed = true;
    }

    fn enqueue(&mut self, id: u32, timing: Timing) {
        let step = &mut self.records[id as usize];
        step.timing = timing;
        step.deviated |= timing != step.info.baseline_timing();
        let rank = rank(step);
        if (rank >> 64) as Millis != NEVER {
            self.due.push(Reverse(rank));
        }
        if let Timing::Picked = timing {
            self.opening.push(Reverse((step.info.earliest, id)));
        }
    }

    /// Ends a pending step, and gives its action.
    pub(super) fn end(&mut self, id: u32, status: Status, tick: u64) -> Action {
        let step = &mut self.records[id as usize];
        if !step.is_pending() {
            return Action::Nothing;
        }
        (step.status, step.ended) = (status, tick);
        let pending = &mut self.pending[id as usize];
        self.pending_kinds = self.pending_kinds.wrapping_sub(weight(step.info.key));
        self.pending_progress -= pending.is_progress as u32;
        std::mem::replace(&mut pending.action, Action::Nothing)
    }

    /// The time and the id of the step that is due first.
    pub(super) fn first_due(&mut self) -> Option<(Millis, u32)> {
        while let Some(&Reverse(first)) = self.due.peek() {
            let step = &self.records[first as u32 as usize];
            if step.is_pending() && rank(step) == first {
                return Some(((first >> 64) as Millis, first as u32));
            }
            self.due.pop();
        }
        None
    }

    pub(super) fn next_opening(&self) -> Millis {
        match self.opening.peek() {
            Some(Reverse((time, _))) => *time,
            None => NEVER,
        }
    }

    pub(super) fn open(&mut self, now: Millis) -> &[StepInfo] {
        while self.next_opening() <= now {
            let Some(Reverse((_, id))) = self.opening.pop() else { break };
            self.open.push(self.records[id as usize].info);
        }
        let records = &self.records;
        self.open.retain(|info| {
            let step = &records[info.id as usize];
            step.is_pending() && matches!(step.timing, Timing::Picked)
        });
        &self.open
    }

    pub(super) fn pending(&self) -> impl Iterator<Item = &StepRecord> {
        self.records.iter().filter(|step| step.is_pending())
    }

    pub(super) fn find(&self, key: Key) -> Option<&StepRecord> {
        self.records.iter().rev().find(|step| key.covers(step.info.key))
    }
}
