//! One ordering, run again and again for as long as a coin of the program's could still make it fail.

use std::sync::Arc;

use super::{Method, OnFailure, Proposer, Reach, Trial, coin_seed};
use crate::model::{Coins, Digest, EventRef, IdleWait, Kind, Millis, Names, Plan, Recording, Script, Shape, Violation};
use crate::report::Failure;
use crate::search::budget::{self, Budget};
use crate::search::coverage::Coverage;

/// A script that is run in every test pass is believed this soon, if its runs all tell one story. Some retries are
/// needed even so, since a coin may leave no event.
const FEWEST_RUNS: u64 = 9;
const STEADY_RUNS: u64 = 200;
const STEADY_WORK: u64 = 5000;
const MOST_WORK: u64 = 300_000;
const LONGEST_WAIT: Millis = 5000;

/// With `story`, the script comes from a token: it aims for that very story, and a line that is gone is no failure.
pub(crate) fn method(script: Script, story: Option<u16>) -> Method {
    Method::new(Reach::Few, move |settings, profile| {
        let most = Budget::of(profile).replays;
        let (script, seed, is_steady) = (script.clone(), settings.seed, profile.repeats && story.is_none());
        vec![Replay {
            script,
            story,
            seed,
            most,
            runs: 0,
            work: 0,
            waited: 0,
            followed: 0,
            first_story: None,
            is_steady,
        }]
    })
}

struct Replay {
    script: Script,
    story: Option<u16>,
    seed: u64,
    most: u64,
    runs: u64,
    work: u64,
    /// The time that the runs took, where it was not ours to skip.
    waited: Millis,
    /// The most lines that any run followed.
    followed: usize,
    first_story: Option<Digest>,
    is_steady: bool,
}

impl Replay {
    fn is_another_story(&self, run: &Recording) -> bool {
        run.profile.repeats && self.story.is_some_and(|story| story != run.fingerprint().short())
    }
}

impl Proposer for Replay {
    fn next(&mut self, names: &mut Arc<Names>) -> Option<Trial> {
        let is_believed =
            self.is_steady && self.runs >= FEWEST_RUNS && (self.runs >= STEADY_RUNS || self.work >= STEADY_WORK);
        if is_believed
            || self.runs >= self.most
            || self.work >= MOST_WORK
            || (self.waited >= LONGEST_WAIT && self.runs >= 3)
        {
            return None;
        }
        self.runs += 1;
        // A saved failure names every coin that does not fall as in the baseline. A script written by hand may rest on any.
        let coins = if self.runs.is_multiple_of(2) {
            Coins::Tossed { seed: coin_seed(self.seed, self.runs) }
        } else {
            Coins::Baseline
        };
        let plan =
            Plan { coins, idle_wait: IdleWait::Long, with_text: true, ..Plan::following(names.compile(&self.script)) };
        Some(Trial::new(self.runs, plan))
    }

    fn learn(&mut self, run: &Recording) {
        let story = run.fingerprint();
        self.is_steady &= *self.first_story.get_or_insert(story) == story;
        self.followed = self.followed.max(run.plan.missed.unwrap_or(usize::MAX));
        self.work += budget::work(run);
        self.waited += if run.profile.owns_clock { 0 } else { run.clock.now };
        if self.runs == 1 {
            self.script = self.script.directives().iter().map(|line| line.map(|event| retarget(event, run))).collect();
        }
    }

    fn on_failure(&self, run: &Recording) -> OnFailure {
        if self.is_another_story(run) { OnFailure::KeepLooking } else { OnFailure::Report }
    }

    fn annotate(&self, failure: &mut Failure, run: &Recording) {
        failure.replayed = self.story.is_none();
        failure.off_script |= run.stop.is_some() && run.plan.owes_stop;
        // The run's own deviations would tie the stop request to a time that will not come again.
        if !run.profile.repeats {
            failure.script = Some(self.script.clone());
        }
        if self.is_another_story(run) {
            failure
                .notes
                .push("this is not quite the story that the token was made from: the program has changed".into());
        }
    }

    fn conclude(&self, coverage: &mut Coverage) -> Result<(), Violation> {
        match coverage.script_missed(self.script.directives(), self.followed) {
            Some(missed) if self.story.is_none() => return Err(missed),
            Some(missed) => coverage
                .findings
                .caveats
                .push(format!("the token is stale, and the rest took the default: {}", missed.message)),
            None => {}
        }
        coverage.summary.notes.push("this replayed one ordering, and searched no others".into());
        Ok(())
    }
}

/// A name may hold an id of the process that saved the script. Gives the one name that this run has in its place.
fn retarget(event: &EventRef, run: &Recording) -> EventRef {
    let had =
        (0..).map(Kind).zip(&run.trace.counts).filter(|(_, counts)| counts.events + counts.steps + counts.choices > 0);
    let had: Vec<&str> = had.map(|(kind, _)| run.names.of(kind)).collect();
    match Vec::from_iter(had.iter().filter(|name| Shape::are_twins(&event.name, name)))[..] {
        [twin] if !had.contains(&&*event.name) => EventRef { name: twin.to_string(), ..*event },
        _ => event.clone(),
    }
}
