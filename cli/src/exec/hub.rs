//! What the parts of one run share: its clock, what it still waits for, and what has gone wrong.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use tokio::sync::{Notify, SetOnce};
use winddown_harness::Violation;
use winddown_harness::drive::Driver;
use winddown_harness::fake::{Actor, Shared, World};

use super::evidence::{Evidence, Need};

pub struct Hub {
    pub driver: Driver,
    pub program: Actor,
    /// That of the whole search.
    pub evidence: Shared<Evidence>,
    /// What earlier searches of the command turned out to need.
    pub provides: BTreeSet<Need>,
    started: Cell<Option<Instant>>,
    /// World time that nobody waited for.
    pub skipped: Cell<Duration>,
    /// Wakes the driver when the program has done something.
    pub stirred: Notify,
    /// The program has done something since the driver last looked.
    pub active: Cell<bool>,
    /// The program has finished or taken a piece of the work that it was given.
    pub progressed: Cell<bool>,
    /// Set once the program may get traffic and signals.
    pub ready: SetOnce<()>,
    /// A stand-in child has misbehaved, so the program may end early, or with any status.
    pub provoked: Cell<bool>,
    /// They are reported after the exit, behind the queue's own verdicts.
    pub violations: RefCell<Vec<Violation>>,
    /// Why the run cannot go on, through no fault of the program.
    pub error: RefCell<Option<io::Error>>,
}

impl Hub {
    pub fn new(driver: &Driver, evidence: Shared<Evidence>, provides: BTreeSet<Need>) -> Hub {
        Hub {
            driver: driver.clone(),
            program: driver.world().actor("program"),
            evidence,
            provides,
            started: Cell::default(),
            skipped: Cell::default(),
            stirred: Notify::new(),
            active: Cell::default(),
            progressed: Cell::default(),
            ready: SetOnce::new(),
            provoked: Cell::default(),
            violations: RefCell::default(),
            error: RefCell::default(),
        }
    }

    pub fn world(&self) -> &World {
        self.driver.world()
    }

    pub fn start_clock(&self) {
        self.started.set(Some(Instant::now()));
    }

    /// Brings the world's clock up to the real one.
    pub fn tick(&self) {
        let now = self.started.get().map_or(Duration::ZERO, |started| started.elapsed()) + self.skipped.get();
        self.driver.advance_to(now.as_millis() as u64);
    }

    /// Call this before recording something that the program did.
    pub fn stir(&self) {
        self.tick();
        self.active.set(true);
        self.stirred.notify_one();
    }

    pub fn fail(&self, violation: Violation) {
        self.violations.borrow_mut().push(violation);
    }

    /// Ends the run with no verdict.
    pub fn give_up(&self, error: io::Error) {
        self.error.borrow_mut().get_or_insert(error);
    }

    /// Runs a task of a fake, whose error ends the run.
    pub fn spawn(
        self: &std::rc::Rc<Self>,
        task: impl Future<Output = io::Result<()>> + 'static,
    ) -> tokio::task::AbortHandle {
        let hub = self.clone();
        let task = async move {
            if let Err(error) = task.await {
                hub.give_up(error);
            }
        };
        tokio::task::spawn_local(task).abort_handle()
    }
}

/// Lets the fakes' tasks handle all that is waiting on their sockets. Each yield polls the sockets once, and the
/// longest chain is accept, read, answer, write.
pub async fn drain() {
    for _ in 0..8 {
        tokio::task::yield_now().await;
    }
}
