//! Adds up what the runs covered, and judges whether that proves anything.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::settings::{Settings, Shard};
use crate::checks::{Expectation, listed};
use crate::report::{Count, Failure, Level, Summary};
use crate::rule::{Rule, Violation};
use crate::script::Directive;
use crate::time::Millis;
use crate::world::coins::TOKIO_SEED;
use crate::world::names::Kind;
use crate::world::state::State;

#[derive(Clone, Copy, Default)]
struct Totals {
    runs: u64,
    in_flight: u64,
    decisions: u64,
    /// Some run had a step or a choice of this name.
    offered: bool,
}

#[derive(Default)]
pub(crate) struct Coverage {
    runs: u64,
    stopped_runs: u64,
    stop_seen: bool,
    window: Option<(Millis, Millis)>,
    slowest: Millis,
    drop_in: bool,
    kinds: Vec<Totals>,
    /// The most lines of the user's script that any run followed.
    followed: usize,
}

impl Coverage {
    /// A run that another shard owns proves things here too, but is counted there.
    pub(crate) fn add(&mut self, state: &mut State, owned: bool) {
        let (run, owned) = (&state.run, owned as u64);
        self.runs += owned;
        self.stop_seen |= run.stop_seen;
        self.drop_in |= run.uses_drop_in;
        self.followed = self.followed.max(state.script.missed().unwrap_or(usize::MAX));
        if self.kinds.len() < state.trace.counts.len() {
            self.kinds.resize(state.trace.counts.len(), Totals::default());
        }
        let (mut counts, mut kinds) = (state.trace.counts.as_slice(), self.kinds.as_mut_slice());
        while let ([counted, more_counts @ ..], [totals, more_kinds @ ..]) = (counts, kinds) {
            totals.runs += (counted.events > 0 || counted.satisfied) as u64;
            totals.decisions += counted.decisions as u64 * owned;
            totals.offered |= counted.steps + counted.choices > 0;
            (counts, kinds) = (more_counts, more_kinds);
        }
        let Some(stop) = run.stop.filter(|_| run.stop_seen) else { return };
        self.stopped_runs += owned;
        self.window = Some(span(self.window, (stop.time, stop.time)));
        self.slowest = self.slowest.max(run.stopped_at.unwrap_or(stop.time) - stop.time);
        state.in_flight_at_stop.sort_unstable();
        state.in_flight_at_stop.dedup();
        for kind in &state.in_flight_at_stop {
            if self.kinds.len() <= kind.index() {
                self.kinds.resize(kind.index() + 1, Totals::default());
            }
            self.kinds[kind.index()].in_flight += owned;
        }
    }

    pub(crate) fn runs_with(&self, kind: Kind) -> u64 {
        self.kinds.get(kind.index()).map_or(0, |totals| totals.runs)
    }

    /// Puts names to the numbers, which mean nothing outside this worker.
    pub(crate) fn named(&self, state: &State) -> Covered {
        let named = |keep: fn(&Totals) -> u64| {
            let kinds = self.kinds.iter().enumerate().filter(move |(_, totals)| keep(totals) > 0);
            kinds.map(move |(index, totals)| (state.names.of(Kind(index as u32)).to_string(), keep(totals)))
        };
        let summary = Summary {
            runs: self.runs,
            stopped_runs: self.stopped_runs,
            slowest_stop: Duration::from_millis(self.slowest),
            level: Level { drop_in: self.drop_in, ..Level::of(state) },
            caveats: state.caveats.clone(),
            worst: state.worst.clone(),
            ..Summary::default()
        };
        Covered {
            summary,
            window: self.window,
            stop_seen: self.stop_seen,
            in_flight: named(|totals| totals.in_flight).collect(),
            decisions: named(|totals| totals.decisions).collect(),
            reached: named(|totals| totals.runs).map(|(name, _)| name).collect(),
            offered: named(|totals| totals.offered as u64).map(|(name, _)| name).collect(),
            goals: state
                .goals
                .iter()
                .map(|goal| (state.names.of(goal.kind).to_string(), goal.otherwise.clone()))
                .collect(),
            followed: self.followed,
        }
    }
}

fn span(known: Option<(Millis, Millis)>, new: (Millis, Millis)) -> (Millis, Millis) {
    known.map_or(new, |known| (known.0.min(new.0), known.1.max(new.1)))
}

/// The coverage of one or more workers.
pub(crate) struct Covered {
    pub(crate) summary: Summary,
    window: Option<(Millis, Millis)>,
    stop_seen: bool,
    in_flight: BTreeMap<String, u64>,
    decisions: BTreeMap<String, u64>,
    reached: BTreeSet<String>,
    offered: BTreeSet<String>,
    goals: Vec<(String, Violation)>,
    followed: usize,
}

impl Covered {
    pub(crate) fn merge(mut self, other: Covered) -> Covered {
        self.summary.runs += other.summary.runs;
        self.summary.stopped_runs += other.summary.stopped_runs;
        self.summary.moments_swept = self.summary.moments_swept.max(other.summary.moments_swept);
        self.summary.slowest_stop = self.summary.slowest_stop.max(other.summary.slowest_stop);
        self.summary.level.drop_in |= other.summary.level.drop_in;
        let new: Vec<_> =
            other.summary.caveats.into_iter().filter(|note| !self.summary.caveats.contains(note)).collect();
        self.summary.caveats.extend(new);
        other.summary.worst.into_iter().for_each(|case| case.join(&mut self.summary.worst));
        self.window = other.window.map(|window| span(self.window, window)).or(self.window);
        self.stop_seen |= other.stop_seen;
        self.followed = self.followed.max(other.followed);
        for (mine, theirs) in [(&mut self.in_flight, other.in_flight), (&mut self.decisions, other.decisions)] {
            for (name, count) in theirs {
                *mine.entry(name).or_default() += count;
            }
        }
        self.reached.extend(other.reached);
        self.offered.extend(other.offered);
        self.goals.extend(other.goals);
        self
    }

    pub(crate) fn into_summary(self) -> Summary {
        let counts =
            |counts: BTreeMap<String, u64>| counts.into_iter().map(|(name, count)| Count { name, count }).collect();
        let (first, last) = self.window.unwrap_or_default();
        Summary {
            first_stop: Duration::from_millis(first),
            last_stop: Duration::from_millis(last),
            in_flight: counts(self.in_flight),
            decisions: counts(self.decisions),
            notes: [&self.summary.caveats[..], &self.summary.notes].concat(),
            ..self.summary
        }
    }

    /// A failure of the search as a whole.
    pub(crate) fn failure(&self, violation: Violation) -> Failure {
        Failure { runs: self.summary.runs, level: self.summary.level, ..Failure::from(violation) }
    }

    /// Why these runs prove nothing, if they do not.
    pub(crate) fn shortfall(&mut self, settings: &Settings) -> Option<Failure> {
        let violation = self.script_missed(settings.script.directives(), self.followed);
        let violation = violation.or_else(|| {
            let message = "no run saw the stop request, so nothing about shutdown was tested";
            (!self.stop_seen).then(|| Violation::new(Rule::VACUOUS, message))
        });
        // One replayed run need not reach what a whole search must.
        let is_due = |name: &String| {
            settings.mode.searches() || settings.expectations.contains(&Expectation::Reached(name.clone()))
        };
        let unreached = self.goals.iter().find(|(name, _)| is_due(name) && !self.reached.contains(name));
        let unreached = unreached.map(|(name, violation)| match violation.rule == Rule::UNREACHED {
            true => violation.clone().detail(self.alternatives(name)),
            false => violation.clone(),
        });
        match (violation, unreached) {
            (None, Some(goal)) if settings.shard != Shard::WHOLE && goal.rule == Rule::UNREACHED => {
                self.summary
                    .caveats
                    .push(format!("{} in this shard; only an unsharded search can fail for that", goal.message));
                None
            }
            // The notes say what the runs saw instead.
            (violation, unreached) => violation
                .or(unreached)
                .map(|violation| Failure { notes: self.summary.caveats.clone(), ..self.failure(violation) }),
        }
    }

    /// The first required line that no run followed, or that names something that no run had.
    pub(crate) fn script_missed(&self, script: &[Directive], followed: usize) -> Option<Violation> {
        let required = script.iter().take_while(|line| **line != Directive::IfPossible);
        let unknown = |line: &Directive| matches!(line, Directive::Hold(step) | Directive::Choose(step, _) if !self.offered.contains(&step.name) && step.name != TOKIO_SEED);
        let (index, line) = required.enumerate().find(|(index, line)| *index == followed || unknown(line))?;
        let violation = Violation::new(Rule::SCRIPT_MISSED, format!("no run could follow line {}: {line}", index + 1));
        let violation = violation.about(index as u64);
        Some(match line.event() {
            Some(event) => violation.detail(self.alternatives(&event.name)),
            None => violation,
        })
    }

    fn alternatives(&self, name: &str) -> String {
        let known =
            || self.reached.union(&self.offered).map(String::as_str).filter(|known| !known.starts_with("test."));
        match crate::nearest(name, known()) {
            Some(same) if same == name => format!("`{name}` does occur, but not that often, or not at that point."),
            Some(nearest) => format!("Did you mean `{nearest}`?"),
            None => format!("The runs had these names: {}", listed(known(), 40)),
        }
    }
}
