//! Adds up what the runs covered, and judges whether that proves anything.

use std::sync::Arc;
use std::time::Duration;

use super::runner::Runner;
use super::{Settings, Shard};
use crate::model::{
    Directive, Expectation, Findings, Goal, Kind, Millis, Names, Profile, Recording, Rule, TOKIO_SEED, Violation,
    listed, nearest,
};
use crate::report::{Count, Failure, Level, Summary};

#[derive(Clone, Copy, Default)]
struct Totals {
    /// The runs that reached it.
    runs: u64,
    in_flight: u64,
    decisions: u64,
    /// Some run had a step or a choice of this name.
    offered: bool,
}

#[derive(Default)]
pub(crate) struct Coverage {
    /// What a proposer may add to. The rest is filled in at the end.
    pub(super) summary: Summary,
    pub(super) findings: Findings,
    names: Arc<Names>,
    /// By kind.
    totals: Vec<Totals>,
    first_stop: Option<Millis>,
    last_stop: Millis,
    slowest_stop: Millis,
    stop_seen: bool,
    /// The most lines of the user's script that any run followed.
    followed: usize,
}

impl Coverage {
    pub(super) fn new(profile: &Profile) -> Coverage {
        Coverage { summary: Summary { level: Level::of(profile, false), ..Summary::default() }, ..Coverage::default() }
    }

    /// A run that another shard owns proves things here too, but `counts` there.
    pub(super) fn add(&mut self, run: &Recording, counts: bool) {
        let weight = counts as u64;
        self.summary.runs += weight;
        self.summary.level.drop_in |= run.uses_drop_in;
        self.stop_seen |= run.stop_seen;
        self.followed = self.followed.max(run.script.missed.unwrap_or(usize::MAX));
        if self.totals.len() < run.names.kinds() {
            self.totals.resize(run.names.kinds(), Totals::default());
        }
        let (mut counts, mut totals) = (run.trace.counts.as_slice(), self.totals.as_mut_slice());
        while let ([counted, more_counts @ ..], [total, more_totals @ ..]) = (counts, totals) {
            total.runs += counted.is_reached() as u64;
            total.decisions += counted.decisions as u64 * weight;
            total.offered |= counted.steps + counted.choices > 0;
            (counts, totals) = (more_counts, more_totals);
        }
        let Some(stop) = run.stop.as_ref().filter(|_| run.stop_seen) else { return };
        let time = stop.at.time;
        self.summary.stopped_runs += weight;
        (self.first_stop, self.last_stop) = (Some(self.first_stop.unwrap_or(time).min(time)), self.last_stop.max(time));
        self.slowest_stop = self.slowest_stop.max(stop.finished.unwrap_or(time) - time);
        for kind in &stop.in_flight {
            self.totals[kind.index()].in_flight += weight;
        }
    }

    /// Takes over the names and the findings of the runs.
    pub(super) fn with(self, runner: &Runner<'_>) -> Coverage {
        Coverage { names: runner.context.names.clone(), findings: Findings::clone(&runner.context.findings), ..self }
    }

    /// Adds another worker's, whose kinds have other numbers.
    pub(super) fn merge(mut self, mut other: Coverage) -> Coverage {
        let kinds = (0..other.names.kinds() as u32).map(|kind| self.names.kind_named(other.names.of(Kind(kind))));
        let kinds: Vec<Kind> = kinds.collect();
        self.totals.resize(self.names.kinds(), Totals::default());
        for (theirs, kind) in other.totals.iter().zip(&kinds) {
            let mine = &mut self.totals[kind.index()];
            mine.runs += theirs.runs;
            mine.in_flight += theirs.in_flight;
            mine.decisions += theirs.decisions;
            mine.offered |= theirs.offered;
        }
        other.findings.goals.iter_mut().for_each(|goal| goal.kind = kinds[goal.kind.index()]);
        self.findings.merge(other.findings);
        self.summary.runs += other.summary.runs;
        self.summary.stopped_runs += other.summary.stopped_runs;
        self.summary.moments = self.summary.moments.max(other.summary.moments);
        self.summary.moments_swept = self.summary.moments_swept.max(other.summary.moments_swept);
        self.summary.level.drop_in |= other.summary.level.drop_in;
        self.first_stop = self.first_stop.into_iter().chain(other.first_stop).min();
        self.last_stop = self.last_stop.max(other.last_stop);
        self.slowest_stop = self.slowest_stop.max(other.slowest_stop);
        self.stop_seen |= other.stop_seen;
        self.followed = self.followed.max(other.followed);
        self
    }

    pub(super) fn runs_with(&self, kind: Kind) -> u64 {
        self.totals.get(kind.index()).map_or(0, |totals| totals.runs)
    }

    /// A failure of the search as a whole.
    pub(super) fn failure(&self, violation: Violation) -> Failure {
        Failure { runs: self.summary.runs, level: self.summary.level, ..Failure::from(violation) }
    }

    /// The summary of the pass, unless these runs prove nothing.
    pub(super) fn conclude(mut self, settings: &Settings) -> Result<Summary, Box<Failure>> {
        if let Some(violation) = self.shortfall(settings) {
            // The caveats say what the runs saw instead.
            return Err(Box::new(Failure { notes: self.findings.caveats.clone(), ..self.failure(violation) }));
        }
        let counts = |of: fn(&Totals) -> u64| {
            self.named(of).into_iter().map(|(name, count)| Count { name: name.to_owned(), count }).collect()
        };
        Ok(Summary {
            first_stop: Duration::from_millis(self.first_stop.unwrap_or(0)),
            last_stop: Duration::from_millis(self.last_stop),
            slowest_stop: Duration::from_millis(self.slowest_stop),
            in_flight: counts(|totals| totals.in_flight),
            decisions: counts(|totals| totals.decisions),
            notes: [&self.findings.caveats[..], &self.summary.notes].concat(),
            caveats: self.findings.caveats,
            worst: self.findings.worst,
            ..self.summary
        })
    }

    fn shortfall(&mut self, settings: &Settings) -> Option<Violation> {
        if let Some(missed) = self.script_missed(settings.script.directives(), self.followed) {
            return Some(missed);
        }
        if !self.stop_seen {
            return Some(Violation::new(
                Rule::VACUOUS,
                "no run saw the stop request, so nothing about shutdown was tested",
            ));
        }
        // One replayed run need not reach what a whole search must.
        let searches = settings.method().searches();
        let is_due =
            |kind| searches || settings.expectations.contains(&Expectation::Reached(self.names.of(kind).into()));
        let unmet: Vec<Goal> = self
            .findings
            .goals
            .iter()
            .filter(|goal| is_due(goal.kind) && self.runs_with(goal.kind) == 0)
            .cloned()
            .collect();
        for Goal { kind, otherwise } in unmet {
            match otherwise.rule == Rule::UNREACHED {
                false => return Some(otherwise),
                true if settings.shard == Shard::WHOLE => {
                    return Some(otherwise.detail(self.alternatives(self.names.of(kind))));
                }
                true => self
                    .findings
                    .caveats
                    .push(format!("{} in this shard; only an unsharded search can fail for that", otherwise.message)),
            }
        }
        None
    }

    /// The first required line that no run followed, or that names something that no run had.
    pub(super) fn script_missed(&self, script: &[Directive], followed: usize) -> Option<Violation> {
        let offered = self.named(|totals| totals.offered as u64);
        let is_unknown = |line: &Directive| match line {
            Directive::Hold(step) | Directive::Choose(step, _) => {
                !offered.contains_key(&*step.name) && step.name != TOKIO_SEED
            }
            _ => false,
        };
        let required = script.iter().take_while(|line| **line != Directive::IfPossible);
        let (index, line) = required.enumerate().find(|(index, line)| *index == followed || is_unknown(line))?;
        let violation = Violation::new(Rule::SCRIPT_MISSED, format!("no run could follow line {}: {line}", index + 1));
        Some(Violation {
            detail: line.event().map(|event| self.alternatives(&event.name)),
            ..violation.about(index as u64)
        })
    }

    fn alternatives(&self, name: &str) -> String {
        let known = self.named(|totals| totals.runs + totals.offered as u64);
        let known = || known.keys().copied().filter(|known| !known.starts_with("test."));
        match nearest(name, known()) {
            Some(same) if same == name => format!("`{name}` does occur, but not that often, or not at that point."),
            Some(nearest) => format!("Did you mean `{nearest}`?"),
            None => format!("The runs had these names: {}", listed(known(), 40)),
        }
    }

    /// The totals that are not zero.
    fn named(&self, of: fn(&Totals) -> u64) -> std::collections::BTreeMap<&str, u64> {
        let totals = (0..).map(Kind).zip(self.totals.iter().map(of));
        totals.filter(|(_, total)| *total > 0).map(|(kind, total)| (self.names.of(kind), total)).collect()
    }
}
