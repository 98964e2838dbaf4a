//! What fakes and checks add to the verdict of a run, to its report, and to the summary of the search.

use std::time::Duration;

use super::{Stage, World};
use crate::model::{Description, Due, Expectation, Findings, LogLine, Rule, Violation, Worst, line_of, millis};

impl World {
    /// Fails the run. It ends at the next boundary.
    ///
    /// Once the test body has returned, only a hook or a rule that binds leftovers can fail it.
    pub fn fail(&self, violation: Violation) {
        self.with(|state| state.fail(violation));
    }

    /// Adds a line to this run's report, should it fail.
    pub fn note(&self, note: impl Into<String>) {
        let note = note.into();
        self.with(|state| {
            if !state.record.verdict.notes.contains(&note) {
                state.record.verdict.notes.push(note);
            }
        });
    }

    /// Adds a line to the summary of a pass, on something that it did not check.
    pub fn caveat(&self, caveat: &str) {
        self.with(|state| {
            let caveat = state.ids.mask(caveat);
            if !state.known.has_caveat(&caveat) && !state.record.findings.has_caveat(&caveat) {
                state.record.findings.caveats.push(caveat.into_owned());
            }
        });
    }

    /// Offers a measurement to the summary, which keeps the longest of each name. `detail` follows the time there,
    /// and is made only for a new worst case.
    pub fn worst(&self, name: &str, time: Duration, detail: impl FnOnce() -> String) {
        if self.with(|state| !state.known.has_as_bad(name, time) && !state.record.findings.has_as_bad(name, time)) {
            let worst = vec![Worst { name: name.to_owned(), time, detail: detail() }];
            self.with(|state| state.record.findings.merge(Findings { worst, ..Findings::default() }));
        }
    }

    /// Shares out the time from `since`, which is no earlier than the stop request, among the operations that were
    /// [in flight](super::Actor::in_flight). Time that none covers is left out.
    pub fn time_spent(&self, since: Duration) -> Vec<(String, Duration)> {
        self.with(|state| state.operations.share_out(millis(since), &state.record))
    }

    /// A line for each operation that is still in flight, as the report of a hang has them.
    pub fn still_pending(&self) -> Option<String> {
        self.with(|state| state.operations.describe(&state.record.names))
    }

    /// Puts a line of the program's own log, written at this file and line, in the story. Scripts and expectations
    /// cannot see it.
    pub fn log(&self, text: impl FnOnce() -> String, site: Option<(&str, u32)>) {
        if self.is_narrated() && self.is_live() {
            let description = Description { task: (self.hooks().task_name)(), text: text() };
            let place = site.map(|(file, line)| line_of(file, line));
            self.with(|state| {
                let (after, time) = (state.record.trace.events.len(), state.record.clock.now);
                state.record.trace.log.push(LogLine { after, time, description, place });
            });
        }
    }

    /// Marks a deadline `bound` from now on the page. `origin` says who set it. It enforces nothing.
    pub fn show_deadline(&self, bound: Duration, origin: impl FnOnce() -> String) {
        if self.is_narrated() {
            let due = Due { time: self.now().saturating_add(bound), bound, origin: origin() };
            self.with(|state| state.record.annotations.deadlines.push(due));
        }
    }

    /// Shows the events of the actor called `actor` as part of `phase`.
    pub fn show_in_phase(&self, actor: &str, phase: &str) {
        if self.is_narrated() {
            let actor = self.actor(actor).id;
            self.with(|state| state.record.annotations.phases.insert(actor, phase.to_owned()));
        }
    }

    pub(crate) fn expect(&self, expectation: Expectation) {
        let kinds = expectation.names().into_iter().filter_map(|name| {
            let actor = self.actor(name);
            actor.require("", || Violation::new(Rule::UNREACHED, format!("no run reached `{name}`")));
            self.with(|state| Some(state.kind(actor.id, "")))
        });
        let (kinds, world): (Vec<_>, _) = (kinds.collect(), self.clone());
        if !matches!(expectation, Expectation::Reached(_)) {
            self.on(Stage::Exit, move || {
                world.with(|state| expectation.breach(&kinds, &state.record).map(|violation| state.fail(violation)));
            });
        }
    }
}
