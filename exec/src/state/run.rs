//! What the parts of one run share: what it still waits for, and what has gone wrong.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Notify, SetOnce};
use tokio::task::AbortHandle;
use winddown_harness::Violation;
use winddown_harness::fake::{Actor, World};
use winddown_harness::internal::Driver;

use super::exec::Exec;
use super::observations::Need;
use crate::settings::Behaviour;

pub struct Run {
    pub driver: Driver,
    /// When the program was started.
    pub started: Cell<Option<Instant>>,
    /// World time that nobody waited for.
    pub skipped: Cell<Duration>,
    pub exec: Arc<Exec>,
    pub program: Actor,
    /// What earlier searches of the command turned out to need.
    pub provides: BTreeSet<Need>,
    /// Wakes the controller when the program has done something.
    pub wake: Notify,
    /// Since the controller last looked.
    changes: RefCell<BTreeSet<Change>>,
    /// Set once the program may get traffic and signals.
    pub ready: SetOnce<()>,
    /// That of the stand-in child's first spawn.
    pub child: Cell<Behaviour>,
    /// They are reported after the exit, behind the queue's own verdicts.
    pub violations: RefCell<Vec<Violation>>,
    /// Why the run cannot go on, through no fault of the program.
    pub error: RefCell<Option<io::Error>>,
}

impl Run {
    pub fn new(driver: &Driver, exec: &Arc<Exec>, provides: &BTreeSet<Need>) -> Run {
        Run {
            driver: driver.clone(),
            started: Cell::default(),
            skipped: Cell::default(),
            exec: exec.clone(),
            program: driver.world().actor("program"),
            provides: provides.clone(),
            wake: Notify::new(),
            changes: RefCell::default(),
            ready: SetOnce::new(),
            child: Cell::new(Behaviour::HEALTHY),
            violations: RefCell::default(),
            error: RefCell::default(),
        }
    }

    pub fn world(&self) -> &World {
        self.driver.world()
    }

    /// Brings the world's clock up to the system's.
    pub fn sync_clock(&self) {
        let now = self.started.get().map_or(Duration::ZERO, |started| started.elapsed()) + self.skipped.get();
        self.driver.advance_to(now.as_millis() as u64);
    }

    /// If so, the program may end early, or with any status.
    pub fn has_faulty_child(&self) -> bool {
        self.child.get() != Behaviour::HEALTHY
    }

    /// Call this before recording something that the program did.
    pub fn note_activity(&self) {
        self.sync_clock();
        self.mark(Change::Acted);
        self.wake.notify_one();
    }

    pub fn mark(&self, change: Change) {
        self.changes.borrow_mut().insert(change);
    }

    /// Whether this was marked since the last call.
    pub fn take(&self, change: Change) -> bool {
        self.changes.borrow_mut().remove(&change)
    }

    /// Ends the run with no verdict.
    pub fn give_up(&self, error: io::Error) {
        self.error.borrow_mut().get_or_insert(error);
    }

    /// Runs a task of a fake, whose error ends the run.
    pub fn spawn(self: &Rc<Self>, task: impl Future<Output = io::Result<()>> + 'static) -> AbortHandle {
        let run = self.clone();
        tokio::task::spawn_local(async move { task.await.unwrap_or_else(|error| run.give_up(error)) }).abort_handle()
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// The program or the world has done something.
    Acted,
    /// The program has finished or taken a piece of the work that it was given.
    Progressed,
}

/// How far the program has got with a fake. The greater one is further from the end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Completion {
    Done,
    /// With a note for the report, should the stop have to come first.
    Unfinished(String),
    /// It listens, and says that it cannot serve. With the words to follow "the program never".
    Unhealthy(String),
    /// With what the program has yet to do, to follow "the program never".
    Unused(String),
}

/// Lets the fakes' tasks handle all that is waiting on their sockets. Each yield polls the sockets once, and the
/// longest chain is accept, read, answer, write.
pub async fn drain() {
    for _ in 0..8 {
        tokio::task::yield_now().await;
    }
}
