//! What the way in which a process ended says about it.

use std::time::Duration;

use nix::libc::SIGTERM;
use winddown_harness::Violation;
use winddown_harness::fake::Brief;

use super::conclusion::DIED_AT_ONCE;
use super::evidence::{Need, Reaction};
use super::fakes::Standing;
use super::hub::Hub;
use super::lockstep::Stop;
use super::output::Printed;
use super::process::{Disposition, Ending};
use super::rules;
use super::search::Shared;

/// Given the command lines of the processes that outlived the program.
pub fn left_running(commands: &[String]) -> Option<Violation> {
    let first = super::stand_in::shown_as(commands.first()?);
    let others = if commands.len() > 1 { format!(" and {} more", commands.len() - 1) } else { String::new() };
    Some(Violation::new(rules::LEFT_RUNNING, format!("`{first}`{others} outlived the program")))
}

pub fn overrun(stop: Stop, grace: Duration) -> Violation {
    let message = format!("the program was still running {} after SIGTERM", Brief(grace));
    match stop.met {
        Disposition::Ignored => Violation::new(rules::SIGNAL_IGNORED, message + ", which it was set to ignore"),
        Disposition::Default | Disposition::Caught => Violation::new(rules::KILLED, message),
    }
}

pub struct Exit {
    pub ending: Ending,
    pub stop: Option<Stop>,
    pub took: Duration,
    pub printed: Printed,
    pub standing: Standing,
}

impl Exit {
    pub fn judge(self, shared: &Shared, hub: &Hub) -> Option<Violation> {
        let ending = self.ending;
        let Some(stop) = self.stop else { return self.judge_unasked(hub) };
        let reaction = self.reaction(stop);
        if reaction == Reaction::DiedAtOnce {
            hub.world().note(DIED_AT_ONCE);
        }
        let mut evidence = hub.evidence.lock();
        evidence.reaction = evidence.reaction.max(Some(reaction));
        if !hub.skipped.get().is_zero() && self.took + hub.skipped.get() > shared.subject.grace {
            evidence.needs.insert(Need::RealPolls);
        }
        let is_meant = |code| {
            [0, 128 + SIGTERM].contains(&code)
                || shared.subject.exit_codes.iter().any(|meant| i32::from(*meant) == code)
        };
        match ending {
            Ending::Signal(SIGTERM) => {}
            Ending::Code(code) if is_meant(code) => {}
            // To report a failed child, or to obey a repeat at once, is a decision.
            Ending::Code(_) if hub.provoked.get() || stop.repeated => {
                hub.program.count("error_status");
                return None;
            }
            _ => return Some(Violation::new(rules::UNCLEAN_EXIT, format!("the program {ending} as it stops"))),
        }
        if !stop.calm || hub.provoked.get() {
            return None;
        }
        let printed = Printed { lines: self.printed.lines - stop.lines_before, ..self.printed };
        if !stop.repeated {
            shared.calm_stop.get_or_init(|| printed);
            return None;
        }
        let Some(usual) = shared.calm_stop.get() else {
            evidence.needs.insert(Need::CalmRun);
            return None;
        };
        let is_cut_short = printed.lines < usual.lines && !steady_words(&printed.last).eq(steady_words(&usual.last));
        is_cut_short.then(|| {
            Violation::new(rules::CLEANUP_CUT_SHORT, format!("the program {ending} without printing {:?}", usual.last))
        })
    }

    /// The program ended before any signal.
    fn judge_unasked(self, hub: &Hub) -> Option<Violation> {
        let message = format!("the program {} before the stop request", self.ending);
        match (self.ending, self.standing) {
            _ if hub.provoked.get() => None,
            (Ending::Code(0), Standing::Untouched(what) | Standing::Unwell(what)) => {
                Some(Violation::new(rules::VACUOUS, format!("{message}, and never {what}")))
            }
            (Ending::Code(0), _) => {
                hub.evidence.lock().last_words = Some(self.printed.last);
                None
            }
            _ => Some(Violation::new(rules::VACUOUS, message)),
        }
    }

    /// Node and Go catch SIGTERM even for a program with no handler, and then raise it again at once.
    fn reaction(&self, stop: Stop) -> Reaction {
        let showed_life = stop.survived || self.printed.lines > stop.lines_before;
        match self.ending {
            Ending::Signal(SIGTERM) if stop.met == Disposition::Default || !showed_life => Reaction::DiedAtOnce,
            _ => Reaction::Handled,
        }
    }
}

/// Times, counts and ids differ from run to run.
fn steady_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.contains(char::is_numeric))
}
