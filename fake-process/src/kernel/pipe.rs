//! A pipe, with Linux's default capacity.

use std::collections::VecDeque;
use std::task::Waker;

use super::ProcessId;

/// A pipe holds this many pages, however little is in each. A page is free again once all of it has been read.
const PAGES: usize = 16;

const PAGE: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PipeEnd {
    Read,
    Write,
}

#[derive(Default)]
pub(super) struct Pipe {
    bytes: Vec<u8>,
    /// How much of `bytes` has been read.
    taken: usize,
    /// How much has been written to each page.
    pages: VecDeque<usize>,
    /// How much of the first page has been read.
    offset: usize,
    /// How many hold each end.
    holders: [u32; 2],
    /// The end that the program holds.
    parents: Option<PipeEnd>,
    /// The processes that hold an end.
    pub(super) users: Vec<ProcessId>,
    pub(super) waiter: Option<Waker>,
}

impl Pipe {
    pub(super) fn held_by_parent(end: PipeEnd) -> Pipe {
        let mut pipe = Pipe { parents: Some(end), ..Pipe::default() };
        pipe.open(end);
        pipe
    }

    pub(super) fn open(&mut self, end: PipeEnd) {
        self.holders[end as usize] += 1;
    }

    pub(super) fn close(&mut self, end: PipeEnd) {
        self.holders[end as usize] -= 1;
        if self.holders[end as usize] == 0 {
            self.wake();
        }
        if self.is_broken() {
            (self.bytes, self.taken, self.pages, self.offset) = Default::default();
        }
    }

    /// Gives the end that it closed, if the program still held one.
    pub(super) fn close_parents_end(&mut self) -> Option<PipeEnd> {
        self.waiter = None;
        self.parents.take().inspect(|end| self.close(*end))
    }

    /// Nobody can read it any more.
    pub(super) fn is_broken(&self) -> bool {
        self.holders[PipeEnd::Read as usize] == 0
    }

    /// Nobody can write to it any more.
    pub(super) fn is_finished(&self) -> bool {
        self.holders[PipeEnd::Write as usize] == 0
    }

    pub(super) fn is_read_by_parent(&self) -> bool {
        self.parents == Some(PipeEnd::Read)
    }

    /// Whether a read would return at once.
    pub(super) fn is_readable(&self) -> bool {
        self.taken < self.bytes.len() || self.is_finished()
    }

    /// Takes what fits, and says how much that was.
    pub(super) fn write(&mut self, bytes: &[u8]) -> usize {
        // What is over a whole number of pages joins the last page if it fits. The rest needs new ones.
        let (odd, mut count) = (bytes.len() % PAGE, 0);
        if let Some(last) = self.pages.back_mut().filter(|last| **last + odd <= PAGE) {
            *last += odd;
            count = odd;
        }
        for page in bytes[count..].chunks(PAGE).take(PAGES - self.pages.len()) {
            self.pages.push_back(page.len());
            count += page.len();
        }
        if count == 0 {
            return 0;
        }
        // Moving what is left at every write would make small reads quadratic.
        if self.taken >= self.bytes.len() - self.taken {
            self.bytes.drain(..std::mem::take(&mut self.taken));
        }
        self.bytes.extend_from_slice(&bytes[..count]);
        self.wake();
        count
    }

    pub(super) fn read(&mut self, most: usize) -> &[u8] {
        let from = self.taken;
        self.taken += most.min(self.bytes.len() - from);
        self.offset += self.taken - from;
        while let Some(&page) = self.pages.front().filter(|page| **page <= self.offset) {
            self.offset -= page;
            self.pages.pop_front();
        }
        self.wake();
        &self.bytes[from..self.taken]
    }

    fn wake(&mut self) {
        if let Some(waiter) = self.waiter.take() {
            waiter.wake();
        }
    }
}
