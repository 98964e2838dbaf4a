//! The verdict on a search as a whole: whether a pass tested anything, and what a failure's headline says.

use std::mem::swap;

use winddown_harness::{Failure, Outcome, Rule, Summary, Violation};

use crate::rules;
use crate::run::{DIED_AT_ONCE, SIGNALLED_TWICE};
use crate::settings::Subject;
use crate::state::answer::is_good;
use crate::state::{Observations, Reaction};

pub fn conclude(subject: &Subject, observed: &Observations, outcome: Outcome) -> Outcome {
    let (untested, runs, level) = match &outcome {
        Outcome::Passed(summary) => {
            let untested = never_signalled(observed).or_else(|| never_served(subject, observed));
            (untested.or_else(|| nothing_checked(subject, observed)), summary.runs, summary.level)
        }
        // What the search as a whole missed follows from the early end.
        Outcome::Failed(failure) => {
            (never_signalled(observed).filter(|_| failure.script.is_none()), failure.runs, failure.level)
        }
    };
    match (untested, outcome) {
        (Some(violation), _) => {
            let mut failure = Failure::from(violation);
            (failure.runs, failure.level) = (runs, level);
            failure.into()
        }
        (None, Outcome::Passed(mut summary)) => {
            qualify(subject, observed, &mut summary);
            Outcome::Passed(summary)
        }
        (None, Outcome::Failed(mut failure)) => {
            if failure.notes.iter().any(|note| note == SIGNALLED_TWICE) {
                failure.message.insert_str(0, "after a second SIGTERM, ");
            }
            Outcome::Failed(failure)
        }
    }
}

/// What a program leaves behind when it fails before any signal says nothing about its stop.
pub fn lead_with_early_failure(failure: &mut Failure) {
    let Some(cause) = failure.also.iter_mut().find(|also| also.rule == Rule::VACUOUS) else { return };
    swap(&mut failure.rule, &mut cause.rule);
    swap(&mut failure.message, &mut cause.message);
    swap(&mut failure.detail, &mut cause.detail);
    swap(&mut failure.item, &mut cause.item);
}

fn never_signalled(observed: &Observations) -> Option<Violation> {
    let last = observed.last_line.as_ref().filter(|_| observed.reaction.is_none())?;
    let violation =
        Violation::new(rules::VACUOUS, "the program exits with status 0 before the stop request, in every run");
    Some(if last.is_empty() { violation } else { violation.detail(format!("its last line: | {last}")) })
}

fn never_served(subject: &Subject, observed: &Observations) -> Option<Violation> {
    let statuses = &observed.statuses;
    (!statuses.is_empty() && !statuses.iter().copied().any(is_good)).then(|| {
        let seen = statuses.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ");
        Violation::new(rules::NEVER_SERVED, format!("{} never got a good answer, only {seen}", subject.request))
    })
}

fn nothing_checked(subject: &Subject, observed: &Observations) -> Option<Violation> {
    (observed.reaction == Some(Reaction::DiedAtOnce) && !subject.checks_what_is_left()).then(|| {
        let unchecked = if subject.http { "no request was in flight" } else { "nothing checks what it left" };
        Violation::new(rules::NO_HANDLER, format!("the program dies of SIGTERM at once in every run, and {unchecked}"))
    })
}

/// Adds to a pass what it could not check from outside the program.
fn qualify(subject: &Subject, observed: &Observations, summary: &mut Summary) {
    let notes = [
        (
            !subject.sqs.is_empty() && subject.verify.is_none(),
            "a handler cannot be seen from outside: check with --verify that deleted work was done",
        ),
        (
            subject.http && summary.stops_during("http.request") == 0,
            "every request was answered before the signal could land: name a slow one with --request",
        ),
        (
            observed.clash == Some(Rule::VACUOUS),
            "the program once failed to start beside other runs, so all were made again one at a time",
        ),
        (
            observed.clash.is_some_and(|rule| rule != Rule::VACUOUS),
            "a run once failed beside other runs and never alone, so all were made again one at a time",
        ),
        (observed.last_line.is_some(), "in some runs the program ended by itself, before any signal"),
        (observed.reaction == Some(Reaction::DiedAtOnce), DIED_AT_ONCE),
    ];
    for (_, note) in notes.into_iter().filter(|(applies, _)| *applies) {
        summary.notes.push(note.into());
        summary.caveats.push(note.into());
    }
}
