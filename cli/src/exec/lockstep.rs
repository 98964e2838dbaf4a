//! Lets the world take one step each time the program comes to rest, until the program ends.

use std::io;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use winddown_harness::drive::{Boundary, Next};
use winddown_harness::fake::Stage;
use winddown_harness::{Rule, Violation, Window};

use super::calm::Calm;
use super::conclusion::SIGNALLED_TWICE;
use super::evidence::Need;
use super::fakes::{Fakes, Standing};
use super::hub::Hub;
use super::output::Output;
use super::process::{Disposition, Ending, Kept, Notice};
use super::subject::Subject;
use super::watch::{Activity, Elapsed, Watch};
use super::{rules, verdict};

const BUSY_PAUSE: Duration = Duration::from_millis(8);
const IDLE_PAUSE: Duration = Duration::from_millis(25);
/// The engine's own limits are in plain real time, so they are put out of reach.
const NEVER: Duration = Duration::from_secs(30 * 24 * 3600);

/// How the stop went.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub at: Elapsed,
    /// It came at the end of a calm run.
    pub calm: bool,
    pub lines_before: u64,
    pub met: Disposition,
    /// The program came to rest again, or worked on.
    pub survived: bool,
    pub repeated: bool,
}

pub struct Lockstep<'r> {
    subject: &'r Subject,
    hub: &'r Hub,
    fakes: &'r Fakes,
    output: &'r Output,
    pub watch: Watch,
    pub stop: Option<Stop>,
    calm: Calm,
    is_calm: bool,
}

impl<'r> Lockstep<'r> {
    pub fn new(subject: &'r Subject, hub: &'r Hub, fakes: &'r Fakes, output: &'r Output) -> Self {
        let (watch, calm) = (Watch::start(), Calm::new(subject));
        Lockstep { subject, hub, fakes, output, watch, stop: None, calm, is_calm: false }
    }

    /// Gives the program's ending, or `None` if the run failed first.
    pub async fn drive(&mut self, program: &mut Kept) -> io::Result<Option<Ending>> {
        let (hub, world) = (self.hub, self.hub.world());
        hub.driver.quiet_after(NEVER, NEVER);
        let _no_limit = world.deadline(NEVER, Location::caller());
        let signal_is_due = self.schedule_signals();
        let mut pause = Duration::ZERO;
        loop {
            tokio::select! {
                biased;
                notice = program.notice() => if let Notice::Ended(ending) = notice? { return Ok(Some(ending)) },
                () = std::future::ready(()), if pause.is_zero() => {}
                () = hub.stirred.notified(), if pause != BUSY_PAUSE => {}
                () = tokio::time::sleep(pause) => {}
            }
            let activity = self.watch.look(program, pause < IDLE_PAUSE).await;
            hub.error.take().map_or(Ok(()), Err)?;
            pause = BUSY_PAUSE;
            if self.is_out_of_time(activity) {
                return Ok(None);
            }
            if matches!(activity, Activity::Busy | Activity::Gone) {
                continue;
            }
            self.stop.iter_mut().for_each(|stop| stop.survived = true);
            hub.tick();
            pause = match hub.driver.next(Boundary::Idle, 1) {
                Next::Acted | Next::Run { .. } => {
                    hub.active.set(true);
                    Duration::ZERO
                }
                Next::Wait(until) => self.wait(until.map_or(NEVER, Duration::from_millis)),
                Next::Kill | Next::Over => return Ok(None),
            };
            self.calm.note(hub, self.watch.elapsed);
            // A program that polls without pause always has a step due, so this cannot wait for a lull.
            if !world.is_stop_requested() && self.stop_if_calm(program) {
                pause = Duration::ZERO;
            }
            if signal_is_due.swap(false, Relaxed)
                && let Some(ending) = self.signal(program).await?
            {
                return Ok(Some(ending));
            }
        }
    }

    /// The stop request is the first signal. The second is a step that happens only where a script asks for it.
    fn schedule_signals(&self) -> Arc<AtomicBool> {
        let is_due = Arc::new(AtomicBool::new(false));
        let (program, due) = (self.hub.program.clone(), is_due.clone());
        self.hub.world().on(Stage::Stop, move || {
            due.store(true, Relaxed);
            let again = program.step("second_signal", Window::ANY_TIME).say(|| "is sent a second SIGTERM".into());
            let due = due.clone();
            again.then(move |_| due.store(true, Relaxed));
        });
        is_due
    }

    async fn signal(&mut self, program: &mut Kept) -> io::Result<Option<Ending>> {
        let (lines_before, met) = (self.output.printed().lines, program.sigterm());
        program.terminate()?;
        match (program.notice().await?, &mut self.stop) {
            (Notice::Ended(ending), _) => return Ok(Some(ending)),
            (_, Some(stop)) => {
                stop.repeated = true;
                self.hub.world().note(SIGNALLED_TWICE);
            }
            (_, stop) => {
                *stop = Some(Stop {
                    at: self.watch.elapsed,
                    calm: self.is_calm,
                    lines_before,
                    met,
                    survived: false,
                    repeated: false,
                })
            }
        }
        Ok(None)
    }

    fn is_out_of_time(&self, activity: Activity) -> bool {
        let grace = self.subject.grace;
        let overdue = self.stop.filter(|_| activity != Activity::Gone && self.stopping_for() >= grace);
        if let Some(stop) = overdue {
            self.hub.tick();
            self.output.finish();
            self.hub.program.event("killed").say(|| "is sent SIGKILL".into());
            self.hub.world().fail(verdict::overrun(stop, grace));
        }
        overdue.is_some()
    }

    pub fn standing(&self) -> Standing {
        self.output.standing().max(self.fakes.standing())
    }

    pub fn stopping_for(&self) -> Duration {
        self.stop.map_or(Duration::ZERO, |stop| self.watch.elapsed.since(stop.at).total)
    }

    /// The world has nothing to do before `until`. Gives the time to leave the program alone.
    fn wait(&mut self, until: Duration) -> Duration {
        let wait = until.saturating_sub(self.hub.world().now());
        if self.stop.is_some() && self.skip(wait) { Duration::ZERO } else { wait.min(IDLE_PAUSE) }
    }

    /// Skips the rest of a long poll that would end within the grace.
    fn skip(&self, wait: Duration) -> bool {
        let skipped = self.hub.skipped.get() + wait;
        let skips = !self.hub.provides.contains(&Need::RealPolls)
            && wait > IDLE_PAUSE
            && self.stopping_for() + skipped < self.subject.grace
            && self.fakes.only_polls_wait();
        if skips {
            self.hub.skipped.set(skipped);
            self.hub
                .world()
                .caveat("long polls after the stop were cut short, and their full time is in the slowest stop");
        }
        skips
    }

    /// Fails the run once the start is overdue. Either way the run is not calm.
    fn wait_for_start(&mut self, rule: Rule, what: &str) -> bool {
        if self.calm.start_is_overdue(self.watch.elapsed) {
            self.output.finish();
            self.hub.world().fail(Violation::new(rule, format!("the program never {what}")));
        }
        false
    }

    fn stop_if_calm(&mut self, program: &Kept) -> bool {
        let (hub, now) = (self.hub, self.watch.elapsed);
        if self.is_calm {
            hub.driver.request_stop();
            return hub.world().is_stop_requested();
        }
        self.is_calm = match self.standing() {
            Standing::Done => {
                self.calm.is_over(now) && !(self.calm.may_be_starting(now) && program.sigterm() == Disposition::Default)
            }
            Standing::Unfinished(note) => {
                self.calm.work_is_overdue(now) && {
                    hub.world().note(note);
                    true
                }
            }
            Standing::Unwell(what) => self.wait_for_start(rules::NEVER_SERVED, &what),
            Standing::Untouched(what) => self.wait_for_start(rules::VACUOUS, &what),
        };
        if self.is_calm {
            // A script that waits for this gets its turn before the stop request lands unasked.
            hub.program.event("calm").record();
        }
        self.is_calm
    }
}
