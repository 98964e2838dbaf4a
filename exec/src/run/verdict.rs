//! What the way in which a process ended says about it.

use nix::libc::SIGTERM;

use super::*;
use crate::process::stand_in;
use crate::state::Printed;

/// The note of a run that was sent a second signal.
pub const SIGNALLED_TWICE: &str = "the program was sent SIGTERM twice, which few platforms do";
pub const DIED_AT_ONCE: &str = "the program died of SIGTERM at once, so it seems to have had no handler in place";

/// How the stop went.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub at: Elapsed,
    /// The phase in which it came.
    pub phase: Phase,
    pub lines_before: u64,
    pub disposition: Disposition,
    /// `Handled` once the program has been idle again, or has worked on.
    pub reaction: Reaction,
    pub signals: u32,
}

/// How far a run has got without a stop request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Working,
    /// It has shown all that it has to show.
    Quiescent,
}

/// Given the command lines of the processes that outlived the program.
pub fn left_running(commands: &[String]) -> Option<Violation> {
    let first = stand_in::shown_as(commands.first()?);
    let others = if commands.len() > 1 { format!(" and {} more", commands.len() - 1) } else { String::new() };
    Some(Violation::new(rules::LEFT_RUNNING, format!("`{first}`{others} outlived the program")))
}

pub fn overrun(stop: Stop, grace: Duration) -> Violation {
    let message = format!("the program was still running {} after SIGTERM", Brief(grace));
    match stop.disposition {
        Disposition::Ignored => Violation::new(rules::SIGNAL_IGNORED, message + ", which it was set to ignore"),
        Disposition::Default | Disposition::Caught => Violation::new(rules::KILLED, message),
    }
}

pub struct Exit {
    pub ending: Ending,
    pub stop: Option<Stop>,
    pub took: Duration,
    pub printed: Printed,
    pub completion: Completion,
}

impl Exit {
    pub fn judge(self, run: &Run) -> Option<Violation> {
        let ending = self.ending;
        let Some(stop) = self.stop else { return self.judge_unasked(run) };
        let reaction = self.reaction(stop);
        if reaction == Reaction::DiedAtOnce {
            run.world().note(DIED_AT_ONCE);
        }
        let mut observed = run.exec.observed.lock();
        observed.reaction = observed.reaction.max(Some(reaction));
        if !run.skipped.get().is_zero() && self.took + run.skipped.get() > run.exec.subject.grace {
            observed.needs.insert(Need::RealPolls);
        }
        let is_meant = |code| {
            [0, 128 + SIGTERM].contains(&code)
                || run.exec.subject.exit_codes.iter().any(|meant| i32::from(*meant) == code)
        };
        match ending {
            Ending::Signal(SIGTERM) => {}
            Ending::Code(code) if is_meant(code) => {}
            // To report a failed child, or to obey a repeat at once, is a decision.
            Ending::Code(_) if run.has_faulty_child() || stop.signals > 1 => {
                run.program.count("error_status");
                return None;
            }
            _ => return Some(Violation::new(rules::UNCLEAN_EXIT, format!("the program {ending} as it stops"))),
        }
        if stop.phase != Phase::Quiescent || run.has_faulty_child() {
            return None;
        }
        let printed = Printed { lines: self.printed.lines - stop.lines_before, ..self.printed };
        if stop.signals == 1 {
            run.exec.baseline_stop.get_or_init(|| printed);
            return None;
        }
        let Some(usual) = run.exec.baseline_stop.get() else {
            observed.needs.insert(Need::Baseline);
            return None;
        };
        let is_cut_short = printed.lines < usual.lines && !steady_words(&printed.last).eq(steady_words(&usual.last));
        is_cut_short.then(|| {
            Violation::new(rules::CLEANUP_CUT_SHORT, format!("the program {ending} without printing {:?}", usual.last))
        })
    }

    /// The program ended before any signal.
    fn judge_unasked(self, run: &Run) -> Option<Violation> {
        let message = format!("the program {} before the stop request", self.ending);
        match (self.ending, self.completion) {
            _ if run.has_faulty_child() => None,
            (Ending::Code(0), Completion::Unused(what) | Completion::Unhealthy(what)) => {
                Some(Violation::new(rules::VACUOUS, format!("{message}, and never {what}")))
            }
            (Ending::Code(0), _) => {
                run.exec.observed.lock().last_line = Some(self.printed.last);
                None
            }
            _ => Some(Violation::new(rules::VACUOUS, message)),
        }
    }

    /// Node and Go catch SIGTERM even for a program with no handler, and then raise it again at once.
    fn reaction(&self, stop: Stop) -> Reaction {
        let showed_life = stop.reaction == Reaction::Handled || self.printed.lines > stop.lines_before;
        match self.ending {
            Ending::Signal(SIGTERM) if stop.disposition == Disposition::Default || !showed_life => Reaction::DiedAtOnce,
            _ => Reaction::Handled,
        }
    }
}

/// Times, counts and ids differ from run to run.
fn steady_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.contains(char::is_numeric))
}
