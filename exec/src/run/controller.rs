//! Lets the world take one step each time the program is idle, until the program ends.

use std::sync::mpsc;

use winddown_harness::Window;

use super::monitor::{Activity, Monitor};
use super::quiescence::Quiescence;
use super::verdict::{Phase, Stop};
use super::*;

const BUSY_PAUSE: Duration = Duration::from_millis(8);
const IDLE_PAUSE: Duration = Duration::from_millis(25);

pub struct Controller<'r> {
    run: &'r Run,
    fakes: &'r Fakes,
    output: &'r Output,
    pub monitor: Monitor,
    pub stop: Option<Stop>,
    quiescence: Quiescence<'r>,
    phase: Phase,
}

impl<'r> Controller<'r> {
    pub fn new(run: &'r Run, fakes: &'r Fakes, output: &'r Output) -> Self {
        let (monitor, quiescence) = (Monitor::start(), Quiescence::new(&run.exec.subject));
        Controller { run, fakes, output, monitor, stop: None, quiescence, phase: Phase::Working }
    }

    /// Gives the program's ending, or `None` if the run failed first.
    pub async fn drive(&mut self, program: &mut Supervised) -> io::Result<Option<Ending>> {
        let (run, world) = (self.run, self.run.world());

        let due_signals = self.schedule_signals();
        let mut pause = Duration::ZERO;
        loop {
            tokio::select! {
                biased;
                notice = program.notice() => if let Notice::Ended(ending) = notice? { return Ok(Some(ending)) },
                () = std::future::ready(()), if pause.is_zero() => {}
                () = run.wake.notified(), if pause != BUSY_PAUSE => {}
                () = tokio::time::sleep(pause) => {}
            }
            let own_waits = if pause < IDLE_PAUSE { OwnWaits::Count } else { OwnWaits::Ignore };
            let activity = self.monitor.sample(program, own_waits).await;
            run.error.take().map_or(Ok(()), Err)?;
            pause = BUSY_PAUSE;
            if self.is_out_of_time(activity) {
                return Ok(None);
            }
            if matches!(activity, Activity::Busy | Activity::Gone) {
                continue;
            }
            self.stop.iter_mut().for_each(|stop| stop.reaction = Reaction::Handled);
            run.sync_clock();
            pause = match run.driver.next(Boundary::Idle, 1) {
                Next::Acted { .. } | Next::Run { .. } => {
                    run.mark(Change::Acted);
                    Duration::ZERO
                }
                Next::Wait(until) => {
                    let time = until.map_or(Duration::MAX, Duration::from_millis).saturating_sub(world.now());
                    if self.stop.is_some() && self.skip(time) { Duration::ZERO } else { time.min(IDLE_PAUSE) }
                }
                Next::Kill | Next::Over => return Ok(None),
            };
            self.quiescence.note(run, self.monitor.elapsed);
            // A program that polls without pause always has a step due, so this cannot wait until none is.
            if !world.is_stop_requested() && self.stop_if_quiescent(program) {
                pause = Duration::ZERO;
            }
            if due_signals.try_recv().is_ok()
                && let Some(ending) = self.signal(program).await?
            {
                return Ok(Some(ending));
            }
        }
    }

    /// The stop request is the first signal. The second is a step that happens only where a script asks for it.
    fn schedule_signals(&self) -> mpsc::Receiver<()> {
        let (due, due_signals) = mpsc::channel();
        let (program, grace) = (self.run.program.clone(), self.run.exec.subject.grace);
        self.run.world().on(Stage::Stop, move || {
            let _ = due.send(());
            program.world().show_deadline(grace, || "--grace".into());
            let again = program.step("second_signal", Window::ANY_TIME).say(|| "is sent a second SIGTERM".into());
            let due = due.clone();
            again.then(move |_| _ = due.send(()));
        });
        due_signals
    }

    async fn signal(&mut self, program: &mut Supervised) -> io::Result<Option<Ending>> {
        let (lines_before, disposition) = (self.output.printed().lines, program.sigterm());
        program.terminate().await?;
        match (program.notice().await?, &mut self.stop) {
            (Notice::Ended(ending), _) => return Ok(Some(ending)),
            (_, Some(stop)) => {
                stop.signals += 1;
                self.run.world().note(SIGNALLED_TWICE);
            }
            (_, stop) => {
                let (at, phase) = (self.monitor.elapsed, self.phase);
                *stop = Some(Stop { at, phase, lines_before, disposition, reaction: Reaction::DiedAtOnce, signals: 1 });
            }
        }
        Ok(None)
    }

    fn is_out_of_time(&self, activity: Activity) -> bool {
        let grace = self.run.exec.subject.grace;
        let overdue = self.stop.filter(|_| activity != Activity::Gone && self.stopping_for() >= grace);
        if let Some(stop) = overdue {
            self.run.sync_clock();
            self.output.finish();
            self.run.program.event("killed").say(|| "is sent SIGKILL".into());
            self.run.world().fail(verdict::overrun(stop, grace));
        }
        overdue.is_some()
    }

    pub fn completion(&self) -> Completion {
        self.output.completion().max(self.fakes.completion())
    }

    pub fn stopping_for(&self) -> Duration {
        self.stop.map_or(Duration::ZERO, |stop| self.monitor.elapsed.since(stop.at).total)
    }

    /// Skips the rest of a long poll that would end within the grace.
    fn skip(&self, wait: Duration) -> bool {
        let skipped = self.run.skipped.get().saturating_add(wait);
        let skips = !self.run.provides.contains(&Need::RealPolls)
            && wait > IDLE_PAUSE
            && self.stopping_for().saturating_add(skipped) < self.run.exec.subject.grace
            && self.fakes.only_polls_wait();
        if skips {
            self.run.skipped.set(skipped);
            let caveat = "long polls after the stop were cut short, and their full time is in the slowest stop";
            self.run.world().caveat(caveat);
        }
        skips
    }

    /// Says whether anything happened.
    fn stop_if_quiescent(&mut self, program: &Supervised) -> bool {
        let (run, now) = (self.run, self.monitor.elapsed);
        if self.phase == Phase::Quiescent {
            run.driver.land_stop();
            return run.world().is_stop_requested();
        }
        let completion = self.completion();
        if !self.quiescence.has_waited_enough(&completion, now, || program.sigterm()) {
            return false;
        }
        let never = |rule, what| {
            self.output.finish();
            run.world().fail(Violation::new(rule, format!("the program never {what}")));
            false
        };
        match completion {
            Completion::Done => {}
            Completion::Unfinished(note) => run.world().note(note),
            Completion::Unhealthy(what) => return never(rules::NEVER_SERVED, what),
            Completion::Unused(what) => return never(rules::VACUOUS, what),
        }
        self.phase = Phase::Quiescent;
        // A script that waits for this gets its turn before the stop request lands unasked.
        run.program.event("calm").record();
        true
    }
}
