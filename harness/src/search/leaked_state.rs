//! Notices state that survives between runs, such as a static token that the first run left cancelled.

use super::coverage::Coverage;
use super::runner::Runner;
use crate::model::{Kind, Plan, Recording};

/// So many baseline runs in a row must differ from the first before that is mentioned beside another failure. To fail
/// a search takes the budget's many more, so that no coin of the program's explains it.
const FEWEST_RERUNS: u64 = 20;
const MOST_WORK: u64 = 200_000;

/// What the first baseline run did before its stop request.
pub(super) struct FirstRun {
    stop_seen: bool,
    tasks: u32,
    kinds: Vec<Kind>,
}

fn tasks_at_stop(run: &Recording) -> u32 {
    run.stop.as_ref().map_or(0, |stop| stop.tasks)
}

impl FirstRun {
    pub(super) fn of(run: &Recording) -> FirstRun {
        let events = &run.trace.events[..run.stop.as_ref().map_or(0, |stop| stop.events)];
        let kinds = events.iter().filter(|event| event.key.nth == 1).map(|event| event.key.kind).collect();
        FirstRun { stop_seen: run.stop_seen, tasks: tasks_at_stop(run), kinds }
    }

    /// Makes the baseline run again, and describes what it can no longer do. `passed` is the search, if it has passed.
    pub(super) fn sign_of_leak(&self, runner: &mut Runner<'_>, passed: Option<&Coverage>) -> Option<String> {
        let most = if passed.is_some() { runner.budget.leaked_state } else { FEWEST_RERUNS };
        let (baseline, last_work) = (Plan::following(Vec::new()), runner.spent + MOST_WORK);
        let sign = self.decline(&runner.run(&baseline), passed)?;
        for rerun in 1..most {
            if rerun >= FEWEST_RERUNS && runner.spent >= last_work {
                break;
            }
            // State gives the same sign every time, and chance does not.
            self.decline(&runner.run(&baseline), passed).filter(|again| *again == sign)?;
        }
        Some(sign)
    }

    fn decline(&self, run: &Recording, passed: Option<&Coverage>) -> Option<String> {
        if run.failed() {
            return Some("the first run passed, and the same choices now fail every time".into());
        }
        if self.stop_seen && !run.stop_seen {
            return Some("the first run waited for the stop request, and later ones end without it".into());
        }
        let only_once = |kind: Kind| passed.is_none_or(|coverage| coverage.runs_with(kind) <= 1);
        if let Some(&kind) = self.kinds.iter().find(|&&kind| run.trace.of(kind).events == 0 && only_once(kind)) {
            return Some(format!("only the first run reached `{}`", run.names.of(kind)));
        }
        let (first, later) = (self.tasks, tasks_at_stop(run));
        (later < first && run.profile.repeats).then(|| {
            format!("tasks alive at the stop request fell from {first} in the first run to {later} in later ones")
        })
    }
}
