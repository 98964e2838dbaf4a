//! Two pipes, and the steps that move bytes along them.

use std::task::Waker;

use winddown_harness::fake::{Actor, Released, Shared};

use super::pipe::{Control, Pipe};
use super::{Link, Stream};

/// Later deliveries carry no item, so that the search takes an endless stream for idle ticks.
const NUMBERED_DELIVERIES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Client,
    Server,
}

impl Side {
    pub(super) fn other(self) -> Side {
        match self {
            Side::Client => Side::Server,
            Side::Server => Side::Client,
        }
    }

    /// The pipe that this side writes, and the one that it reads.
    pub(super) fn pipes(self, [to_server, to_client]: &mut Pipes) -> [&mut Pipe; 2] {
        if self == Side::Client { [to_server, to_client] } else { [to_client, to_server] }
    }
}

/// How a connection shows in a run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    /// The item of its events. Background traffic has none.
    pub(super) number: Option<u64>,
    pub(super) visibility: Visibility,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Visibility {
    Narrated,
    Unnarrated,
    Background,
}

/// By the [`Side`] that writes each.
type Pipes = [Pipe; 2];

#[derive(Clone, Debug)]
pub(super) struct Connection {
    pub(super) actor: Actor,
    pub(super) link: Link,
    pub(super) origin: Origin,
    pub(super) pipes: Shared<Pipes>,
}

impl Connection {
    /// Gives the client's end and the server's.
    pub(super) fn open(actor: Actor, link: Link, origin: Origin) -> (Stream, Stream) {
        let connection = Connection { actor, link, origin, pipes: Shared::default() };
        (Stream { connection: connection.clone(), side: Side::Client }, Stream { connection, side: Side::Server })
    }

    /// Schedules the delivery of what `from` has sent.
    pub(super) fn dispatch(&self, from: Side, pipe: &mut Pipe) {
        if pipe.scheduled || !pipe.has_undelivered() || !self.actor.world().is_live() {
            return;
        }
        pipe.scheduled = true;
        let name = if from == Side::Client { "to_server" } else { "to_client" };
        let (mut step, connection) = (self.actor.step(name, self.link.latency), self.clone());
        pipe.deliveries += 1;
        if let Some(number) = self.origin.number.filter(|_| pipe.deliveries <= NUMBERED_DELIVERIES) {
            step = step.item(number);
        }
        step.then(move |released| connection.arrive(from, &released));
    }

    fn arrive(&self, from: Side, released: &Released<'_>) {
        let mut pipes = self.pipes.lock();
        let pipe = &mut pipes[from as usize];
        pipe.scheduled = false;
        if !pipe.has_undelivered() {
            return;
        }
        let all = pipe.in_transit();
        let may_split = self.link.splits && all > 1 && !pipe.reader_closed;
        let count = if may_split { [all, 1, all.div_ceil(2), all - 1][self.actor.fault("split", 3)] } else { all };
        let wakers = self.deliver(&mut pipes, from, count);
        if self.origin.visibility == Visibility::Narrated {
            released.say(|| self.describe(&pipes[from as usize], from, count, all));
        }
        drop(pipes);
        wakers.into_iter().flatten().for_each(Waker::wake);
    }

    fn deliver(&self, pipes: &mut Pipes, from: Side, count: usize) -> [Option<Waker>; 2] {
        let [pipe, back] = from.pipes(pipes);
        pipe.deliver(count);
        // Bytes for a closed socket are answered with a reset.
        if pipe.reader_closed && pipe.discard() {
            back.reset.send();
            self.dispatch(from.other(), back);
        }
        self.dispatch(from, pipe);
        [pipe.reader.take(), back.writer.take_if(|_| pipe.reset == Control::Arrived)]
    }

    fn describe(&self, pipe: &Pipe, from: Side, count: usize, all: usize) -> String {
        let bytes = match count {
            0 => None,
            _ if count < all => Some(format!("{count} of {all} bytes")),
            1 => Some("1 byte".into()),
            _ => Some(format!("{count} bytes")),
        };
        let control = match (pipe.reset, pipe.end) {
            (Control::Arrived, _) => Some("a reset".into()),
            (_, Control::Arrived) => Some("the end of the stream".into()),
            _ => None,
        };
        let parts: Vec<String> = bytes.into_iter().chain(control).collect();
        let to = if from == Side::Client { "server" } else { "client" };
        format!("brings {} to the {to} on connection #{}", parts.join(" and "), self.origin.number.unwrap_or(0))
    }

    /// Closes one side's socket. With `at_once`, as for a dead process, its last bytes skip the delay.
    pub(super) fn close(&self, side: Side, at_once: bool) {
        let mut pipes = self.pipes.lock();
        let [outgoing, incoming] = side.pipes(&mut pipes);
        let _stale = [incoming.reader.take(), outgoing.writer.take()];
        if !std::mem::replace(&mut incoming.reader_closed, true) {
            outgoing.writer_died = at_once && outgoing.end == Control::Unsent;
            // As on Linux, closing with unread input resets the connection.
            let resets = incoming.discard() || outgoing.reset != Control::Unsent;
            if resets { outgoing.reset.send() } else { outgoing.end.send() }
        }
        let wakers = if at_once {
            let all = outgoing.in_transit();
            self.deliver(&mut pipes, side, all)
        } else {
            self.dispatch(side, outgoing);
            [None, None]
        };
        drop(pipes);
        wakers.into_iter().flatten().for_each(Waker::wake);
    }
}

/// A view of both ends of a connection, for a fake that accounts for what is sent over it. See [`Stream::tap`].
#[derive(Clone, Debug)]
pub struct Tap {
    pub(super) connection: Connection,
    pub(super) side: Side,
}

impl Tap {
    /// How many bytes this end has written.
    pub fn written(&self) -> u64 {
        self.connection.pipes.lock()[self.side as usize].written
    }

    /// How many of them the other end has read.
    pub fn read_by_peer(&self) -> u64 {
        self.connection.pipes.lock()[self.side as usize].read
    }

    /// Whether the other end has not been closed.
    pub fn is_peer_open(&self) -> bool {
        !self.connection.pipes.lock()[self.side as usize].reader_closed
    }

    /// Whether the other end was closed by the exit of its process, before it had ended its stream itself.
    pub fn is_severed(&self) -> bool {
        self.connection.pipes.lock()[self.side.other() as usize].writer_died
    }

    /// Closes the other end as the exit of its process would. What it has written arrives at once, and whatever
    /// still holds it waits for ever.
    pub fn hang_up_peer(&self) {
        self.connection.close(self.side.other(), true);
    }
}
