//! What the way in which a process ended says about it.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use nix::libc::SIGTERM;
use winddown_harness::Violation;

use super::hub::Hub;
use super::lockstep::Stop;
use super::output::Printed;
use super::process::{Ending, Kept};
use super::rules;
use super::search::Shared;
use super::watch::{Activity, Watch};

/// Some helpers, such as Python's resource tracker, leave by themselves once their parent has.
const LEAVES_WITHIN: Duration = Duration::from_secs(1);

/// Looks for processes that outlive the program.
pub async fn leftovers(program: &Kept, watch: &mut Watch) -> Option<Violation> {
    let exit = watch.elapsed;
    while watch.look(program, false).await != Activity::Gone {
        if watch.elapsed.since(exit).total >= LEAVES_WITHIN {
            let commands = program.snapshot().commands();
            let first = super::stand_in::shown_as(commands.first()?);
            let others = if commands.len() > 1 { format!(" and {} more", commands.len() - 1) } else { String::new() };
            return Some(Violation::new(rules::LEFT_RUNNING, format!("`{first}`{others} outlived the program")));
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    None
}

pub struct Exit {
    pub ending: Ending,
    pub stop: Option<Stop>,
    pub took: Duration,
    pub printed: Printed,
}

impl Exit {
    pub fn judge(self, shared: &Shared, hub: &Hub) -> Option<Violation> {
        let ending = self.ending;
        let Some(stop) = self.stop else {
            let message = format!("the program {ending} before the stop request");
            return (!hub.provoked.get()).then(|| Violation::new(rules::VACUOUS, message));
        };
        if !hub.skipped.get().is_zero() && self.took + hub.skipped.get() > shared.subject.grace {
            shared.verdict_needs_polls.store(true, Relaxed);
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
            shared.verdict_needs_calm_stop.store(true, Relaxed);
            return None;
        };
        let is_cut_short = printed.lines < usual.lines && !steady_words(&printed.last).eq(steady_words(&usual.last));
        is_cut_short.then(|| {
            let message = format!("after a second SIGTERM the program {ending} without printing {:?}", usual.last);
            Violation::new(rules::CLEANUP_CUT_SHORT, message)
        })
    }
}

/// Times, counts and ids differ from run to run.
fn steady_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.contains(char::is_numeric))
}
