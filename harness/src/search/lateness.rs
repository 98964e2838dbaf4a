//! Tells what the program did from what a busy machine caused.

use crate::report::Recurrence;
use crate::rule::Rule;
use crate::script::Directive;
use crate::time::Millis;
use crate::world::state::State;

/// A run that lost less than this had the machine to itself.
const QUIET: Millis = 5;
/// A run that lost this much may have hit a timeout of the program's own.
const STARVED: Millis = 100;

/// A run that has failed, as far as the machine's part in it goes.
#[derive(Clone, Copy)]
pub(super) struct Suspect {
    real_time: bool,
    late: bool,
    /// `None` if the driver does not measure it.
    stalled: Option<Millis>,
}

impl Suspect {
    pub(super) fn of(state: &State) -> Suspect {
        let is_late = |rule| [Rule::OVERRUN, Rule::HANG, Rule::SPIN].contains(&rule);
        let late = state.violations.first().is_some_and(|violation| is_late(violation.rule));
        Suspect { real_time: state.real_time, late, stalled: state.run.stalled }
    }

    pub(super) fn needs_reruns(self) -> bool {
        !self.stands(Recurrence { recurred: 0, reruns: 0 })
    }

    /// Whether the failure is believed after these reruns.
    pub(super) fn stands(self, Recurrence { recurred, reruns }: Recurrence) -> bool {
        match (self.real_time, self.late) {
            (false, _) => true,
            (true, true) => recurred > 0 && (recurred == reruns || self.stalled.is_some_and(|stalled| stalled < QUIET)),
            (true, false) => recurred > 0 || self.stalled.is_none_or(|stalled| stalled < STARVED),
        }
    }
}

/// Whether the plan wanted the stop request straight after some event, and a much later one came first.
pub(super) fn stop_came_late(state: &State) -> bool {
    let (Some(stop), [events @ .., _stop]) =
        (state.plan.ops.iter().position(|op| *op == Directive::Stop), &state.trace.events[..state.run.events_at_stop])
    else {
        return false;
    };
    let awaited = state.plan.ops[..stop].iter().rev().map_while(|op| match op {
        Directive::WaitFor(key) => events.iter().rfind(|event| key.covers(event.key)).map(|event| event.time),
        _ => None,
    });
    awaited.max().zip(events.last()).is_some_and(|(due, last)| last.time >= due + STARVED)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stands(late: bool, stalled: Option<Millis>, recurred: u32) -> bool {
        Suspect { real_time: true, late, stalled }.stands(Recurrence { recurred, reruns: 3 })
    }

    #[test]
    fn an_overrun_stands_if_it_always_recurs_or_the_machine_was_quiet() {
        assert!(stands(true, Some(500), 3) && stands(true, None, 3) && stands(true, Some(4), 1));
        assert!(!stands(true, Some(5), 2) && !stands(true, None, 2) && !stands(true, Some(0), 0));
    }

    #[test]
    fn any_other_failure_stands_unless_the_run_was_starved_and_it_never_recurs() {
        assert!(stands(false, Some(99), 0) && stands(false, None, 0) && stands(false, Some(500), 1));
        assert!(!stands(false, Some(100), 0));
    }
}
