//! Confirms a failure by rerunning it, and cuts its tape down to the deviations that matter.

use super::explore::Finding;
use super::lateness::load_explains;
use super::moments::distinct;
use super::runner::Runner;
use crate::report::{Recurrence, fingerprint};
use crate::rule::Rule;
use crate::sync::lock;
use crate::time::Millis;
use crate::world::names::Key;
use crate::world::observe::Watch;
use crate::world::plan::Plan;
use crate::world::state::State;
use crate::world::strategy::Pace;
use crate::world::tape::{Pin, Position, Tape};

const RERUNS: u32 = 4;
const REAL_TIME_RERUNS: u32 = 3;
/// A failure that rests on rare coins is rerun up to this often, to see it once more with words.
const MOST_RERUNS: u32 = 200;
const MOST_RUNS: u32 = 600;
const MOST_REAL_TIME_RUNS: u32 = 4;
/// A failing run that takes longer than this is not worth the wait to shrink.
const LONG_REAL_RUN: Millis = 2000;
const MOST_BEATS: u64 = 150_000;

/// Smaller is simpler: the deviations beside the stop request, the events, the time.
type Size = (usize, usize, Millis);

pub(crate) struct Case {
    best: Finding,
    tape: Tape,
    size: Size,
    narrated: bool,
    patient: bool,
    /// A rerun must not be stopped as quiet before the failing run was.
    quiet_from: Millis,
    /// The machine's load explains every failing run so far.
    excused: bool,
    number: u64,
    recurrence: Recurrence,
    /// Every rerun told the very same story.
    steady: bool,
    /// The search has already tried every simpler tape.
    is_simplest: bool,
    /// With no coin in play, a second try of any of these could show nothing new.
    tried: Vec<(Tape, Pace)>,
    /// The choices under which every earlier stop has been tried, with no other deviation left.
    swept: Option<Vec<(Key, usize)>>,
    runs_left: u32,
    last_beat: u64,
}

impl Case {
    /// Starts from the failure of the latest run, which is run `number` of the search.
    pub(crate) fn open(runner: &mut Runner<'_>, number: u64, is_simplest: bool) -> Case {
        let last_beat = runner.beats + MOST_BEATS;
        let state = runner.state();
        let tape = state.tape();
        let case = Case {
            best: Finding::of_run(state),
            size: size(state, &tape),
            tape,
            narrated: state.narrated,
            patient: state.patient,
            quiet_from: state.run.stop.map_or(state.run.now, |stop| stop.time) + 1,
            excused: load_explains(state),
            number,
            recurrence: Recurrence { recurred: 0, reruns: 0 },
            steady: !state.real_time,
            is_simplest,
            tried: Vec::new(),
            swept: None,
            runs_left: match state.real_time {
                true if state.run.now > LONG_REAL_RUN => 0,
                true => MOST_REAL_TIME_RUNS,
                false => MOST_RUNS,
            },
            last_beat,
        };
        *lock(&runner.post.found) = Some(case.finding());
        case
    }

    /// Reruns the tape. Says whether the failure stands: in real time, a busy machine may explain it.
    pub(crate) fn confirm(&mut self, runner: &mut Runner<'_>) -> bool {
        let real_time = runner.settings.real_time;
        let (tape, story) = (self.tape.clone(), self.best.story);
        let enough = if real_time { REAL_TIME_RERUNS } else { RERUNS };
        loop {
            let recurred = self.rerun(runner, &tape, Pace::default()).is_some();
            // A thread that ends at just the wrong moment goes unnoticed in one run, but not in several.
            if runner.state().violations.first().is_some_and(|violation| violation.rule == Rule::UNSUPPORTED) {
                self.best = Finding::of_run(runner.state());
                return true;
            }
            self.excused &= !recurred || load_explains(runner.state());
            self.steady &= fingerprint(runner.state()) == story;
            self.recurrence.reruns += 1;
            self.recurrence.recurred += recurred as u32;
            let Recurrence { recurred, reruns } = self.recurrence;
            let settled = reruns >= enough && (recurred > 0 || real_time);
            if settled || reruns >= MOST_RERUNS || runner.beats >= self.last_beat {
                return !self.excused || recurred == reruns;
            }
        }
    }

    pub(crate) fn shrink(&mut self, runner: &mut Runner<'_>) {
        if self.recurrence.recurred == 0 || self.is_simplest {
            return;
        }
        loop {
            let before = self.size;
            self.stop_sooner(runner);
            self.drop_deviations(runner);
            self.simplify_pins(runner);
            if self.size == before {
                return;
            }
        }
    }

    pub(crate) fn close(self) -> Finding {
        self.finding()
    }

    fn finding(&self) -> Finding {
        let mut finding = self.best.clone();
        finding.failure.runs = self.number;
        finding.failure.recurrence = (!self.steady && self.recurrence.reruns > 0).then_some(self.recurrence);
        finding
    }

    /// Tries the first moment of each kind that comes before the stop request, under the same choices.
    fn stop_sooner(&mut self, runner: &mut Runner<'_>) {
        let Some(stop) = self.tape.stop().filter(|_| self.may_run(runner) && !runner.settings.real_time) else {
            return;
        };
        let stop = self.tape.pins[stop];
        let optional = self.tape.pins.iter().filter(|pin| pin.step != Key::STOP).count();
        let deviates = optional + self.tape.holds.len() > 0;
        if self.steady
            && !deviates
            && self.swept.replace(self.tape.choices.clone()).as_ref() == Some(&self.tape.choices)
        {
            return;
        }
        let base = Tape { choices: self.tape.choices.clone(), ..Tape::default() };
        let probe = Tape { pins: vec![stop], ..base.clone() };
        let state = runner.run(&|| Plan { watch: Watch::Everything, ..self.plan(&probe) });
        let groups = distinct(state, |_| true);
        for moment in groups.iter().map(|group| group[0]) {
            if !deviates && moment.events as usize >= self.size.1 {
                return;
            }
            let tape = Tape { pins: vec![Pin { step: Key::STOP, at: moment.at }], ..base.clone() };
            let slow = Pace { slow_before: false, slow_after: true };
            if self.attempt(runner, &tape, Pace::default()) || (deviates && self.attempt(runner, &tape, slow)) {
                return;
            }
        }
    }

    /// Delta debugging (Zeller and Hildebrandt, 2002), over choices, holds and pins alike.
    fn drop_deviations(&mut self, runner: &mut Runner<'_>) {
        let mut chunk = self.tape.len();
        while chunk > 0 {
            let mut start = 0;
            while start < self.tape.len() {
                let smaller = without(&self.tape, start..start + chunk);
                if smaller == self.tape || !self.attempt(runner, &smaller, Pace::default()) {
                    start += chunk;
                }
            }
            chunk /= 2;
        }
    }

    /// A pinned step is simpler merely held, and any pin is simpler close to its anchor.
    fn simplify_pins(&mut self, runner: &mut Runner<'_>) {
        let mut index = 0;
        while let Some(&Pin { step, at }) = self.tape.pins.get(index) {
            let moved = |at: Position| {
                let mut tape = self.tape.clone();
                tape.pins[index].at = at;
                tape
            };
            let mut held = self.tape.clone();
            held.pins.remove(index);
            held.holds.push(step);
            let simpler = [
                (step != Key::STOP).then_some(held),
                (at.after > 0).then(|| moved(Position { after: 0, ..at })),
                (at.anchor.nth > 1).then(|| moved(Position { anchor: Key { nth: 1, ..at.anchor }, ..at })),
            ];
            if !simpler.into_iter().flatten().any(|tape| self.attempt(runner, &tape, Pace::default())) {
                index += 1;
            }
        }
    }

    fn plan(&self, tape: &Tape) -> Plan {
        Plan { patient: self.patient, quiet_from: self.quiet_from, ..Plan::following(tape.ops()) }
    }

    fn may_run(&self, runner: &Runner<'_>) -> bool {
        self.runs_left > 0 && runner.beats < self.last_beat
    }

    /// Says whether `tape` gave the same failure in a simpler run. Coins get a few tries.
    fn attempt(&mut self, runner: &mut Runner<'_>, tape: &Tape, pace: Pace) -> bool {
        if self.steady {
            let trial = (tape.clone(), pace);
            if (*tape == self.tape && pace == Pace::default()) || self.tried.contains(&trial) {
                return false;
            }
            self.tried.push(trial);
        }
        let Recurrence { recurred, reruns } = self.recurrence;
        let tries = if self.steady || runner.settings.real_time { 1 } else { (3 * reruns / recurred).min(20) };
        for _ in 0..tries {
            if !self.may_run(runner) {
                break;
            }
            self.runs_left -= 1;
            if let Some(simpler) = self.rerun(runner, tape, pace) {
                return simpler;
            }
        }
        false
    }

    /// `None` if the run did not break the rule; otherwise whether it is simpler than the best so far.
    fn rerun(&mut self, runner: &mut Runner<'_>, tape: &Tape, pace: Pace) -> Option<bool> {
        // Words are dear, so a run that can be had again gets them only once it has proved simpler.
        if self.steady && self.narrated {
            let state = self.run(runner, tape, pace, false)?;
            if size(state, &state.tape()) >= self.size {
                return Some(false);
            }
        }
        let post = runner.post;
        let state = self.run(runner, tape, pace, true)?;
        let tape = state.tape();
        let size = size(state, &tape);
        let simpler = size < self.size;
        if simpler || !self.narrated {
            (self.best, self.tape, self.size, self.narrated) = (Finding::of_run(state), tape, size, true);
            *lock(&post.found) = Some(self.finding());
        }
        Some(simpler)
    }

    /// Gives the run if it broke the rule.
    fn run<'r>(&self, runner: &'r mut Runner<'_>, tape: &Tape, pace: Pace, narrated: bool) -> Option<&'r State> {
        let state = runner.run(&|| Plan { strategy: Box::new(pace), narrated, ..self.plan(tape) });
        state.violations.first().is_some_and(|violation| violation.rule == self.best.failure.rule).then_some(state)
    }
}

fn size(state: &State, tape: &Tape) -> Size {
    let pins = tape.pins.iter().filter(|pin| pin.step != Key::STOP).count();
    (
        tape.choices.len() + tape.holds.len() + 2 * pins,
        state.trace.events.len(),
        if state.real_time { 0 } else { state.run.now },
    )
}

/// The tape without the entries in `range`, counted over choices, holds and pins. The stop request stays.
pub(super) fn without(tape: &Tape, range: std::ops::Range<usize>) -> Tape {
    let mut indices = 0..;
    let mut keeps = || !range.contains(&indices.next().unwrap_or_default());
    let choices = tape.choices.iter().copied().filter(|_| keeps()).collect();
    let holds = tape.holds.iter().copied().filter(|_| keeps()).collect();
    let (mut pins, mut dropped) = (Vec::new(), None::<Pin>);
    for mut pin in tape.pins.iter().copied() {
        // The release of a dropped pin may now come at another time or, for a turn, leave no event at all.
        if let Some(gone) = dropped.take().filter(|gone| gone.step.kind == pin.at.anchor.kind) {
            let polls =
                if pin.at.after > 0 { pin.at.polls } else { gone.at.polls.zip(pin.at.polls).map(|(a, b)| a + b) };
            pin.at = Position { anchor: gone.at.anchor, after: gone.at.after + pin.at.after, polls };
        }
        if keeps() || pin.step == Key::STOP { pins.push(pin) } else { dropped = Some(pin) }
    }
    Tape { choices, holds, pins }
}
