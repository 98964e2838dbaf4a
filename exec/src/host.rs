//! Every call into the engine's driver: a search whose runs are real programs, on the real clock.

use std::cell::Cell;
use std::panic::Location;
use std::time::{Duration, Instant};

use winddown_harness::drive::{Boundary, Driver, Next};
use winddown_harness::fake::{Actor, Deadline, World};
use winddown_harness::report::Entry;
use winddown_harness::{Outcome, Script, Search};

/// The engine's own limits take no account of a busy machine, so they are put out of reach.
const NEVER: Duration = Duration::from_secs(30 * 24 * 3600);

/// Has `search` try the scripts that `list` makes of the story of the baseline run.
pub fn with_orderings(search: Search, list: impl Fn(&[Entry]) -> Vec<Script> + Send + Sync + 'static) -> Search {
    search.orderings(list)
}

/// Makes each run of `search` with `run`, which has limits of its own and says which one it met.
pub fn search(search: Search, run: impl Fn(Host) + Send + Sync + 'static) -> Outcome {
    let host = |driver: &Driver| Host { driver: driver.clone(), started: Cell::default(), skipped: Cell::default() };
    search.real_time().blocked_after(Duration::MAX).drive(move |driver| run(host(driver)))
}

/// The engine's side of one run.
pub struct Host {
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

impl Host {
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

    #[track_caller]
    pub fn lift_limits(&self) -> Deadline {
        self.driver.quiet_after(NEVER, NEVER);
        self.world().deadline(NEVER, Location::caller())
    }

    pub fn take_turn(&self) -> Turn {
        self.sync_clock();
        match self.driver.next(Boundary::Idle, 1) {
            Next::Acted | Next::Run { .. } => Turn::Acted,
            Next::Wait(until) => {
                Turn::Waits(until.map_or(NEVER, Duration::from_millis).saturating_sub(self.world().now()))
            }
            Next::Kill | Next::Over => Turn::Over,
        }
    }

    pub fn request_stop(&self) {
        self.driver.request_stop();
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
