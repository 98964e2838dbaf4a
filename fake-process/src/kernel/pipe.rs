//! A pipe, with Linux's default capacity.

use std::task::Waker;

use super::ProcessId;

const CAPACITY: usize = 65_536;

/// A write of up to this many bytes goes in whole or not at all.
const ATOMIC: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Read,
    Write,
}

pub(super) struct Pipe {
    bytes: Vec<u8>,
    /// How much of `bytes` has been read.
    taken: usize,
    readers: u32,
    writers: u32,
    /// The end that the program holds.
    parents: Option<End>,
    /// The processes that hold an end.
    pub(super) users: Vec<ProcessId>,
    pub(super) waiter: Option<Waker>,
}

impl Pipe {
    pub(super) fn held_by_parent(end: End) -> Pipe {
        let mut pipe = Pipe {
            bytes: Vec::new(),
            taken: 0,
            readers: 0,
            writers: 0,
            parents: Some(end),
            users: Vec::new(),
            waiter: None,
        };
        pipe.open(end);
        pipe
    }

    fn holders(&mut self, end: End) -> &mut u32 {
        match end {
            End::Read => &mut self.readers,
            End::Write => &mut self.writers,
        }
    }

    pub(super) fn open(&mut self, end: End) {
        *self.holders(end) += 1;
    }

    pub(super) fn close(&mut self, end: End) {
        *self.holders(end) -= 1;
        if *self.holders(end) == 0 {
            self.wake();
        }
        if self.is_broken() {
            (self.bytes, self.taken) = (Vec::new(), 0);
        }
    }

    /// Gives the end that it closed, if the program still held one.
    pub(super) fn close_parents_end(&mut self) -> Option<End> {
        self.waiter = None;
        self.parents.take().inspect(|end| self.close(*end))
    }

    /// Nobody can read it any more.
    pub(super) fn is_broken(&self) -> bool {
        self.readers == 0
    }

    /// Nobody can write to it any more.
    pub(super) fn is_finished(&self) -> bool {
        self.writers == 0
    }

    pub(super) fn is_read_by_parent(&self) -> bool {
        self.parents == Some(End::Read)
    }

    /// Whether a read would return at once.
    pub(super) fn is_readable(&self) -> bool {
        self.taken < self.bytes.len() || self.is_finished()
    }

    /// Takes what fits, and says how much that was.
    pub(super) fn write(&mut self, bytes: &[u8]) -> usize {
        let room = CAPACITY - (self.bytes.len() - self.taken);
        if bytes.len().min(ATOMIC) > room && (bytes.len() <= ATOMIC || room == 0) {
            return 0;
        }
        // Moving what is left at every write would make small reads quadratic.
        if self.taken >= self.bytes.len() - self.taken {
            self.bytes.drain(..std::mem::take(&mut self.taken));
        }
        let count = bytes.len().min(room);
        self.bytes.extend_from_slice(&bytes[..count]);
        self.wake();
        count
    }

    pub(super) fn read(&mut self, most: usize) -> &[u8] {
        let from = self.taken;
        self.taken += most.min(self.bytes.len() - from);
        self.wake();
        &self.bytes[from..self.taken]
    }

    fn wake(&mut self) {
        if let Some(waiter) = self.waiter.take() {
            waiter.wake();
        }
    }
}
