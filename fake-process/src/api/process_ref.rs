//! What a fake handle holds.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use winddown_harness::fake::{Actor, InFlight, Site, Turn};

use crate::kernel::{Kernel, ProcessId, pid_of};

/// Ties a handle to its process.
#[derive(Clone)]
pub(super) struct ProcessRef {
    pub(super) kernel: Kernel,
    pub(super) id: ProcessId,
    pub(super) pid: i32,
    pub(super) actor: Actor,
    epoch: u32,
}

impl ProcessRef {
    pub(super) fn new(kernel: Kernel, id: ProcessId) -> ProcessRef {
        let actor = kernel.lock().actor_of(id);
        ProcessRef { kernel, id, pid: pid_of(id), epoch: actor.world().epoch(), actor }
    }

    /// Whether a destructor counts: that of a killed program or a finished run does not.
    pub(super) fn is_live(&self) -> bool {
        self.actor.world().is_live() && self.actor.world().epoch() == self.epoch
    }
}

impl fmt::Debug for ProcessRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (pid {})", self.actor.name(), self.pid)
    }
}

/// A wait for something of a child's. Its exit and its last output become visible in either order, so the search
/// gets a say in when a wait that has been woken goes on.
#[derive(Debug, Default)]
pub(super) struct Waiting {
    in_flight: Option<InFlight>,
    turn: Option<Turn>,
}

impl Waiting {
    pub(super) fn begin(&mut self, actor: &Actor, name: &'static str, site: Option<Site>) {
        self.in_flight.get_or_insert_with(|| actor.in_flight(name, site));
    }

    pub(super) fn poll(
        &mut self,
        cx: &mut Context<'_>,
        is_ready: bool,
        actor: &Actor,
        name: &'static str,
        site: Option<Site>,
    ) -> Poll<()> {
        if !is_ready {
            self.begin(actor, name, site);
            return Poll::Pending;
        }
        if self.in_flight.is_some() {
            ready!(Pin::new(self.turn.get_or_insert_with(|| actor.turn(name, site))).poll(cx));
            *self = Waiting::default();
        }
        Poll::Ready(())
    }
}
