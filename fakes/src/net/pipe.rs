//! One direction of a connection, as a plain state machine.

use std::collections::VecDeque;
use std::task::Waker;

/// How far an end of stream, or a reset, has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Control {
    #[default]
    Unsent,
    Sent,
    Arrived,
}

impl Control {
    pub(super) fn send(&mut self) {
        if *self == Control::Unsent {
            *self = Control::Sent;
        }
    }

    fn arrive(&mut self) {
        if *self == Control::Sent {
            *self = Control::Arrived;
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Pipe {
    /// Written and unread. The first `arrived` of them can be read.
    pub(super) bytes: VecDeque<u8>,
    pub(super) arrived: usize,
    pub(super) end: Control,
    pub(super) reset: Control,
    /// A delivery is scheduled. There is one at a time, which keeps the bytes in order.
    pub(super) scheduled: bool,
    pub(super) deliveries: u64,
    /// The reading side has closed.
    pub(super) reader_closed: bool,
    /// The writing side died before it had ended the stream.
    pub(super) writer_died: bool,
    pub(super) written: u64,
    pub(super) read: u64,
    pub(super) reader: Option<Waker>,
    pub(super) writer: Option<Waker>,
}

impl Pipe {
    pub(super) fn in_transit(&self) -> usize {
        self.bytes.len() - self.arrived
    }

    pub(super) fn has_undelivered(&self) -> bool {
        self.in_transit() > 0 || self.end == Control::Sent || self.reset == Control::Sent
    }

    /// An end or a reset travels behind the last byte.
    pub(super) fn deliver(&mut self, bytes: usize) {
        self.arrived += bytes;
        if self.in_transit() == 0 {
            self.end.arrive();
            self.reset.arrive();
        }
    }

    /// Throws away what has arrived, and says whether there was any.
    pub(super) fn discard(&mut self) -> bool {
        self.bytes.drain(..self.arrived);
        std::mem::take(&mut self.arrived) > 0
    }

    /// Hands over up to `most` arrived bytes, and says how many.
    pub(super) fn take(&mut self, most: usize, mut receive: impl FnMut(&[u8])) -> usize {
        let count = most.min(self.arrived);
        let (front, back) = self.bytes.as_slices();
        let from_front = count.min(front.len());
        receive(&front[..from_front]);
        receive(&back[..count - from_front]);
        self.bytes.drain(..count);
        self.arrived -= count;
        self.read += count as u64;
        count
    }
}
