//! The passing run that is most like a failing one.

use std::collections::BTreeMap;

use super::moments::distinct;
use super::runner::Runner;
use super::verdict::Counterexample;
use crate::model::{Chosen, Deviations, IdleWait, Observe, Plan, Recording, Release, lock};
use crate::report::{Entry, Passing, story};

const MOST_WORK: u64 = 50_000;
/// How many changes of one sort are tried.
const MOST_ALIKE: usize = 60;
/// A failure that rests on the program's own coins may pass under its very own choices.
const SAME_AGAIN: usize = 8;

/// Tries the runs that differ from the failing one in a single choice.
pub(super) fn add(runner: &mut Runner<'_>, found: &mut Counterexample) {
    let Some(script) = &found.failure.script else { return };
    // Should one of these runs block, the failure is still reported.
    *lock(&runner.status.best) = Some(found.clone());
    // The failure's script holds all that the user's has pinned, and one of those lines may be the one to move.
    runner.context.script.clear();
    let last_work = runner.spent + MOST_WORK;
    let observed = |ops| Plan { observe: Observe::Everything, ..Plan::following(ops) };
    let ops = runner.context.names.compile(script);
    let failing = runner.run(&Plan { with_text: true, idle_wait: IdleWait::Long, ..observed(ops) });
    let is_steady = story(&failing) == found.failure.story;
    let (own, stop_tick) = (failing.deviations(), failing.stopped_at().map_or(0, |stop| stop.tick));

    let has_coins = found.failure.recurrence.is_some() && runner.profile.repeats;
    let mut candidates = vec![own.clone(); if has_coins { SAME_AGAIN } else { 0 }];
    candidates
        .extend((0..own.len().min(MOST_ALIKE)).map(|index| own.without(index..index + 1)).filter(|it| *it != own));
    let unstopped = Deviations { releases: own.releases[..own.stop().unwrap_or(0)].to_vec(), ..own.clone() };
    let mut moments = distinct(&runner.run(&observed(unstopped.ops())), |_| true).concat();
    moments.sort_by_key(|moment| moment.tick.abs_diff(stop_tick));
    let stop_at =
        |at| Deviations { releases: [&unstopped.releases[..], &[Release::stop(at)]].concat(), ..unstopped.clone() };
    let mut moved: Vec<Deviations> = moments.iter().take(2 * MOST_ALIKE).map(|moment| stop_at(moment.at)).collect();
    // The stop request once all is idle passes in most programs, so it must not be left out.
    moved.insert(moved.len().min(1), Deviations::default());
    candidates.extend(moved.into_iter().chain(one_more(&failing, &own)));

    let mut best: Option<(usize, Passing)> = None;
    for candidate in candidates.iter().take(runner.budget.nearest_pass) {
        if runner.spent >= last_work && best.is_some() || runner.spent >= last_work + 3 * MOST_WORK {
            break;
        }
        let run = runner.run(&Plan { with_text: true, ..Plan::following(candidate.ops()) });
        if !run.failed() && run.stop_seen {
            let passing = Passing::of_run(&run, &found.failure.story, is_steady);
            let distance = distance(&found.failure.story, &passing);
            if best.as_ref().is_none_or(|(least, _)| distance < *least) {
                best = Some((distance, passing));
            }
        }
    }
    found.failure.nearest_pass = best.map(|(_, passing)| passing);
}

/// One more step held, or one more choice taken.
fn one_more(run: &Recording, own: &Deviations) -> Vec<Deviations> {
    let prompt = run.steps[1..].iter().rev().filter(|step| !step.deviated && !step.info.is_timer());
    let holds = prompt.map(|step| step.info.key).chain(run.prompt_turns.iter().rev().map(|turn| turn.key));
    let holds = holds.map(|step| Deviations { holds: [&own.holds[..], &[step]].concat(), ..own.clone() });
    let choices =
        run.choices.iter().rev().filter(|made| made.taken == 0).map(|made| Chosen { choice: made.key, option: 1 });
    let choices = choices.map(|chosen| Deviations { choices: [&own.choices[..], &[chosen]].concat(), ..own.clone() });
    holds.take(MOST_ALIKE).chain(choices.take(MOST_ALIKE)).collect()
}

/// A run is near if it parts from the failing one late, and then has few events that the other lacks.
fn distance(failing: &[Entry], passing: &Passing) -> usize {
    let mut surplus: BTreeMap<&str, isize> = BTreeMap::new();
    for (story, sign) in [(failing, 1), (&passing.story, -1)] {
        story.iter().for_each(|entry| *surplus.entry(&entry.event).or_default() += sign);
    }
    3 * (failing.len() - passing.first_difference) + surplus.values().map(|count| count.unsigned_abs()).sum::<usize>()
}
