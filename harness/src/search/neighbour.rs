//! The passing run that is most like a failing one.

use std::collections::BTreeMap;

use super::explore::Finding;
use super::moments::distinct;
use super::runner::Runner;
use super::shrink::without;
use crate::report::{Entry, Passing, story};
use crate::sync::lock;
use crate::world::names::Key;
use crate::world::observe::Watch;
use crate::world::plan::Plan;
use crate::world::state::State;
use crate::world::tape::{Pin, Tape};

const MOST_RUNS: usize = 300;
const MOST_REAL_TIME_RUNS: usize = 4;
const MOST_BEATS: u64 = 50_000;
/// How many changes of one sort are tried.
const MOST_ALIKE: usize = 60;
/// A failure that rests on the program's own coins may pass under its very own choices.
const SAME_AGAIN: usize = 8;

/// Tries the runs that differ from the failing one in a single choice.
pub(super) fn add(runner: &mut Runner<'_>, finding: &mut Finding) {
    let Some(script) = &finding.failure.script else { return };
    // Should one of these runs block, the failure is still reported.
    *lock(&runner.post.found) = Some(finding.clone());
    // The failure's script holds all that the user's has pinned, and one of those pins may be the one to move.
    runner.script.clear();
    let (real_time, last_beat) = (runner.settings.real_time, runner.beats + MOST_BEATS);
    let watched = |ops| Plan { watch: Watch::Everything, patient: true, ..Plan::following(ops) };
    let ops = runner.state().names.compile(script);
    let state = runner.run(&|| Plan { narrated: true, ..watched(ops.clone()) });
    let steady = story(state) == finding.failure.story;
    let (tape, stop_beat) = (state.tape(), state.run.stop.map_or(0, |stop| stop.beat));
    let mut tapes = vec![tape.clone(); if finding.failure.recurrence.is_some() && !real_time { SAME_AGAIN } else { 0 }];
    tapes
        .extend((0..tape.len().min(MOST_ALIKE)).map(|index| without(&tape, index..index + 1)).filter(|it| *it != tape));
    let others = other_steps(state, &tape);

    let unstopped = Tape { pins: tape.pins[..tape.stop().unwrap_or(0)].to_vec(), ..tape.clone() };
    let state = runner.run(&|| Plan { patient: false, ..watched(unstopped.ops()) });
    let mut moments: Vec<_> = distinct(state, |moment| moment.listening && !moment.stopped).concat();
    moments.sort_by_key(|moment| moment.beat.abs_diff(stop_beat));
    let mut moved: Vec<Tape> = moments
        .iter()
        .take(2 * MOST_ALIKE)
        .map(|moment| {
            let mut tape = unstopped.clone();
            tape.pins.push(Pin { step: Key::STOP, at: moment.at });
            tape
        })
        .collect();
    // The stop request once all is quiet passes in most programs, so it must not be left out.
    moved.insert(moved.len().min(1), Tape::default());
    tapes.extend(moved.into_iter().chain(others));

    let mut best: Option<(usize, Passing)> = None;
    for tape in tapes.iter().take(if real_time { MOST_REAL_TIME_RUNS } else { MOST_RUNS }) {
        if runner.beats >= last_beat && best.is_some() || runner.beats >= last_beat + 3 * MOST_BEATS {
            break;
        }
        let state = runner.run(&|| Plan { narrated: true, ..Plan::following(tape.ops()) });
        if state.violations.is_empty() && state.run.stop_seen {
            let passing = Passing::of_run(state, &finding.failure.story, steady);
            let distance = distance(&finding.failure.story, &passing);
            if best.as_ref().is_none_or(|(least, _)| distance < *least) {
                best = Some((distance, passing));
            }
        }
    }
    finding.failure.nearest_pass = best.map(|(_, passing)| passing);
}

/// One more step held, or one more choice taken.
fn other_steps(state: &State, tape: &Tape) -> Vec<Tape> {
    let prompt = state.agenda.steps[1..].iter().rev().filter(|step| !step.deviated && !step.offer.is_timer());
    let holds = prompt.map(|step| step.offer.key).chain(state.turns.iter().rev().map(|(turn, _)| *turn));
    let holds = holds.map(|step| Tape { holds: [&tape.holds[..], &[step]].concat(), ..tape.clone() });
    let calm = state.choices.iter().rev().filter(|choice| choice.taken == 0);
    let choices = calm.map(|choice| Tape { choices: [&tape.choices[..], &[(choice.key, 1)]].concat(), ..tape.clone() });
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
