//! Tells what the program did from what a busy machine caused.

use crate::rule::Rule;
use crate::script::Directive;
use crate::time::Millis;
use crate::world::state::State;

/// A run that lost less than this, or less than a hundredth of its stop, had the machine to itself.
const QUIET: Millis = 5;
/// A stop request that is this late may have missed its moment.
const LATE: Millis = 100;

/// Whether the run failed only by being late, on a machine that was busy enough to explain it.
pub(super) fn load_explains(state: &State) -> bool {
    let is_late = state.violations.iter().all(|it| [Rule::OVERRUN, Rule::HANG, Rule::SPIN].contains(&it.rule));
    let waited = state.run.now - state.run.stop.map_or(0, |stop| stop.time);
    !state.violations.is_empty() && is_late && state.run.stalled.is_some_and(|lost| lost >= QUIET.max(waited / 100))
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
    awaited.max().zip(events.last()).is_some_and(|(due, last)| last.time >= due + LATE)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rule::Violation;

    fn explains(rule: Rule, waited: Millis, stalled: Option<Millis>) -> bool {
        let mut state = State::new(true);
        state.violations.push(Violation::new(rule, ""));
        (state.run.now, state.run.stalled) = (waited, stalled);
        load_explains(&state)
    }

    #[test]
    fn load_explains_an_overrun_only_if_enough_time_was_lost() {
        assert!(explains(Rule::OVERRUN, 100, Some(5)) && explains(Rule::HANG, 60_000, Some(600)));
        assert!(!explains(Rule::OVERRUN, 100, Some(4)) && !explains(Rule::HANG, 60_000, Some(599)));
        assert!(!explains(Rule::OVERRUN, 100, None));
    }

    #[test]
    fn load_explains_no_other_failure() {
        assert!(!explains(Rule::MISMATCH, 100, Some(5000)));
    }
}
