//! Notices state that survives between runs, such as a static token that the first run left cancelled.

use super::coverage::Coverage;
use super::runner::Runner;
use crate::world::names::Kind;
use crate::world::plan::Plan;
use crate::world::state::State;

/// So many calm runs in a row must differ from the first, that no coin of the program's explains it: before that
/// fails a search, and before it is mentioned beside another failure.
const RERUNS: u64 = 2000;
const FEWEST_RERUNS: u64 = 20;
const MOST_BEATS: u64 = 200_000;

/// What the first, calm run did before its stop request.
pub(crate) struct FirstRun {
    stopped: bool,
    tasks: u32,
    kinds: Vec<Kind>,
}

impl FirstRun {
    pub(crate) fn of(state: &State) -> FirstRun {
        let events = &state.trace.events[..state.run.events_at_stop];
        let kinds = events.iter().filter(|event| event.key.nth == 1).map(|event| event.key.kind).collect();
        FirstRun { stopped: state.run.stop_seen, tasks: state.run.tasks_at_stop, kinds }
    }

    /// Makes the calm run again, and describes what it can no longer do.
    pub(crate) fn outlived(&self, runner: &mut Runner<'_>, coverage: Option<&Coverage>) -> Option<String> {
        let (mut sign, last_beat) = (None, runner.beats + MOST_BEATS);
        let most = if coverage.is_some() && !runner.settings.real_time { RERUNS } else { FEWEST_RERUNS };
        for rerun in 0..most {
            if rerun >= FEWEST_RERUNS && runner.beats >= last_beat {
                break;
            }
            let state = runner.run(&|| Plan::following(Vec::new()));
            let decline = self.decline(state, coverage)?;
            // State gives the same sign every time, and chance does not.
            if *sign.get_or_insert_with(|| decline.clone()) != decline {
                return None;
            }
        }
        sign
    }

    fn decline(&self, state: &mut State, coverage: Option<&Coverage>) -> Option<String> {
        if !state.violations.is_empty() {
            return Some("the first run passed, and the same choices now fail every time".into());
        }
        if self.stopped && !state.run.stop_seen {
            return Some("the first run waited for the stop request, and later ones end without it".into());
        }
        let only_once = |kind: Kind| coverage.is_none_or(|coverage| coverage.runs_with(kind) <= 1);
        if let Some(&kind) = self.kinds.iter().find(|&&kind| state.trace.counts(kind).events == 0 && only_once(kind)) {
            return Some(format!("only the first run reached `{}`", state.names.of(kind)));
        }
        let tasks = state.run.tasks_at_stop;
        (tasks < self.tasks && !state.real_time).then(|| {
            format!(
                "tasks alive at the stop request fell from {} in the first run to {tasks} in later ones",
                self.tasks
            )
        })
    }
}
