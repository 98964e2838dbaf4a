//! The host whose runs are real programs, and the world's side of each run.

use std::cell::Cell;
use std::time::{Duration, Instant};

use winddown_harness::fake::{Actor, World};
use winddown_harness::internal::{
    Boundary, Context, Cost, Driver, Host, HostHooks, Limits, Next, Plan, Profile, Recording,
};

/// Makes each run with this function.
pub struct Programs<F>(pub F);

impl<F: FnMut(Controls)> Host for Programs<F> {
    /// A run has limits of its own, which take account of a busy machine, and says which one it met.
    fn profile(&self) -> Profile {
        Profile { owns_clock: false, repeats: false, has_unseen_io: true, cost: Cost::Seconds, limits: Limits::NONE }
    }

    fn run(&mut self, context: &Context, plan: &Plan) -> Recording {
        let driver = Driver::start(self.profile(), context, plan, HostHooks::NONE);
        self.0(Controls { driver: driver.clone(), started: Cell::default(), skipped: Cell::default() });
        driver.end()
    }
}

/// The engine's side of one run.
pub struct Controls {
    driver: Driver,
    started: Cell<Option<Instant>>,
    /// World time that nobody waited for.
    pub skipped: Cell<Duration>,
}

/// What came of the world's turn.
pub enum Turn {
    Acted,
    /// It has nothing to do for this long.
    Waits(Duration),
    Over,
}

impl Controls {
    pub fn world(&self) -> &World {
        self.driver.world()
    }

    pub fn start_clock(&self) {
        self.started.set(Some(Instant::now()));
    }

    /// Brings the world's clock up to the system's.
    pub fn sync_clock(&self) {
        let now = self.started.get().map_or(Duration::ZERO, |started| started.elapsed()) + self.skipped.get();
        self.driver.advance_to(now.as_millis() as u64);
    }

    pub fn take_turn(&self) -> Turn {
        self.sync_clock();
        match self.driver.next(Boundary::Idle, 1) {
            Next::Acted { .. } | Next::Run { .. } => Turn::Acted,
            Next::Wait(until) => {
                Turn::Waits(until.map_or(Duration::MAX, Duration::from_millis).saturating_sub(self.world().now()))
            }
            Next::Kill | Next::Over => Turn::Over,
        }
    }

    pub fn request_stop(&self) {
        self.driver.land_stop();
    }

    pub fn exit(&self, program: &Actor, how: String) {
        self.driver.exit_as(program, how);
    }

    /// Plays out what the exit left behind.
    pub fn settle(&self) {
        while self.driver.next(Boundary::Idle, 0) != Next::Over {}
    }

    pub fn finish(&self) {
        self.driver.finish();
    }
}
