//! Tells when the program has done all that it can for now, and keeps a clock that a busy machine does not move.

use winddown_os::tree::Delays;

use super::*;

/// Longer than the shortest timer, with which some runtimes pass work from one turn of their loop to the next.
const STILL_FOR: Duration = Duration::from_millis(2);
/// A program with a fast timer is never still, but is found asleep time after time.
const TIMES_ASLEEP: u32 = 4;
/// A program that computes without pause gets the next step after this much CPU time, and the ones after that sooner.
const FIRST_WORK: Duration = Duration::from_millis(400);
const FURTHER_WORK: Duration = Duration::from_millis(50);
/// The same for one that is kept busy by a disk, or by children that come and go.
const LONGEST_BUSY: Duration = Duration::from_secs(2);
/// Some helpers, such as Python's resource tracker, leave by themselves once their parent has.
const LEAVES_WITHIN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It is reacting to what last happened.
    Busy,
    /// It has been busy for so long that the world must go on anyway.
    Working,
    /// Every thread waits.
    Idle,
    /// No process is left.
    Gone,
}

/// Lengths of time, less what the program and winddown spent waiting for a core.
#[derive(Clone, Copy, Debug, Default)]
pub struct Elapsed {
    pub total: Duration,
    /// The part in which the program was idle.
    pub idle: Duration,
}

impl Elapsed {
    pub fn since(self, earlier: Elapsed) -> Elapsed {
        Elapsed { total: self.total.saturating_sub(earlier.total), idle: self.idle.saturating_sub(earlier.idle) }
    }
}

pub struct Monitor {
    pub elapsed: Elapsed,
    delays: Delays,
    /// The total at the last sample, if that found the program idle.
    idle_at: Option<Duration>,
    times_asleep: u32,
    /// The CPU time at which a busy program counts as working.
    works_at: Duration,
    busy_since: Duration,
    started: Instant,
}

impl Monitor {
    pub fn start() -> Monitor {
        let (elapsed, delays, idle_at, times_asleep, busy_since) = Default::default();
        Monitor { elapsed, delays, idle_at, times_asleep, works_at: FIRST_WORK, busy_since, started: Instant::now() }
    }

    /// The command lines of the processes that outlive the program.
    pub async fn leftovers(&mut self, program: &Supervised) -> Vec<String> {
        let exit = self.elapsed;
        while self.sample(program, OwnWaits::Ignore).await != Activity::Gone {
            if self.elapsed.since(exit).total >= LEAVES_WITHIN {
                return program.snapshot().commands();
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Vec::new()
    }

    pub async fn sample(&mut self, program: &Supervised, own_waits: OwnWaits) -> Activity {
        drain().await;
        let mut snapshot = program.snapshot();
        let mut idle = false;
        if snapshot.asleep() {
            tokio::time::sleep(STILL_FOR).await;
            drain().await;
            let earlier = std::mem::replace(&mut snapshot, program.snapshot());
            self.times_asleep += 1;
            idle = snapshot.asleep() && (snapshot == earlier || self.times_asleep >= TIMES_ASLEEP);
        }

        let total = self.started.elapsed().saturating_sub(self.delays.update(&snapshot, own_waits));
        self.elapsed.idle += self.idle_at.filter(|_| idle).map_or(Duration::ZERO, |last| total.saturating_sub(last));
        (self.elapsed.total, self.idle_at) = (total, idle.then_some(total));

        let used = snapshot.cpu_time();
        // A child that ends takes its CPU time out of the sum.
        self.works_at = self.works_at.min(used + FIRST_WORK);
        let (activity, allowance) = match idle {
            _ if snapshot.is_empty() => return Activity::Gone,
            true => (Activity::Idle, FIRST_WORK),
            false if used >= self.works_at || total >= self.busy_since + LONGEST_BUSY => {
                (Activity::Working, FURTHER_WORK)
            }
            false => return Activity::Busy,
        };
        (self.times_asleep, self.works_at, self.busy_since) = (0, used + allowance, total);
        activity
    }
}
