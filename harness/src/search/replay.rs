//! Replaying one ordering, and writing the command that does.

use std::cell::Cell;
use std::path::Path;

use super::coverage::Coverage;
use super::explore::{Finding, Verdict};
use super::lateness::load_explains;
use super::runner::Runner;
use crate::digest::Digest;
use crate::report::{Outcome, fingerprint};
use crate::script::token::Token;
use crate::script::{Directive, Script};
use crate::world::plan::Plan;

/// A script that is run in every test pass is believed this soon, if its runs all tell one story. Some retries are
/// needed even so, since a coin may leave no event.
const STEADY_RUNS: u64 = 200;
const STEADY_BEATS: u64 = 5000;
/// A token, or a script whose runs differ, is retried up to these limits.
const MOST_RUNS: u64 = 2000;
const REAL_TIME_RUNS: u64 = 3;
/// On the real clock, a stop request that is pinned by a time or a count of polls races with real replies.
const RACING_RUNS: u64 = 40;
const MOST_DOUBTS: u64 = 2;
const MOST_BEATS: u64 = 300_000;

/// With `story`, the script comes from a token: it aims for that very story, and a line that is gone is no failure.
pub(super) fn replay(runner: &mut Runner<'_>, script: &Script, story: Option<u16>) -> Verdict {
    let ops = runner.state().names.compile(script);
    let races = script
        .directives()
        .iter()
        .any(|line| matches!(line, Directive::Pass(_) | Directive::Polls(_) | Directive::Settle));
    let most = match runner.settings.real_time {
        true if races => RACING_RUNS,
        true => REAL_TIME_RUNS,
        false => MOST_RUNS,
    };
    let (mut coverage, mut followed) = (Coverage::default(), 0);
    let (mut found, mut first, mut steady) = (None, None, true);
    let mut doubted = 0;
    for number in 1..=most {
        // A saved failure names every coin that does not fall calm. A script written by hand may rest on any.
        let round = number.is_multiple_of(2).then_some(number);
        let state =
            runner.run_tossing(round, &|| Plan { patient: true, narrated: true, ..Plan::following(ops.clone()) });
        let told = fingerprint(state);
        steady &= *first.get_or_insert(told) == told;
        followed = followed.max(state.plan.missed().unwrap_or(usize::MAX));
        if state.violations.is_empty() {
            coverage.add(state, true);
        } else if load_explains(state) && doubted < MOST_DOUBTS && number < most {
            doubted += 1;
            state.caveats.push(format!("run {number} failed, but reruns blame that on a busy machine"));
        } else if found.is_none() || story == Some(told.short()) {
            let finding = found.insert(Finding::of_run(state));
            (finding.failure.runs, finding.failure.replayed) = (number, story.is_none());
            finding.failure.off_script |= state.run.stop.is_some() && state.plan.owes_stop();
            // A run on the real clock is never quite the same twice, and its tape would pin the stop by time.
            if state.real_time {
                finding.failure.script = Some(script.clone());
            }
            if state.real_time || story.is_none_or(|story| story == told.short()) {
                break;
            }
            finding
                .failure
                .notes
                .push("this is not quite the story that the token was made from: the program has changed".into());
        }
        let believed = steady
            && story.is_none()
            && number > 8
            && !runner.settings.real_time
            && (number >= STEADY_RUNS || runner.beats >= STEADY_BEATS);
        if believed || runner.beats >= MOST_BEATS {
            break;
        }
    }
    if let Some(finding) = found {
        return Verdict::Failed(Box::new(finding));
    }
    let mut covered = coverage.named(runner.state());
    match covered.script_missed(script.directives(), followed) {
        Some(missed) if story.is_none() => return covered.failure(missed).into(),
        Some(missed) => covered
            .summary
            .caveats
            .push(format!("the token is stale, and the rest took the default: {}", missed.message)),
        None => {}
    }
    covered.summary.notes.push("this replayed one ordering, and searched no others".into());
    Verdict::Clean(Box::new(covered))
}

/// The test that started a search.
pub(crate) struct Caller {
    /// The test runner names each test's thread after it.
    test: Option<String>,
    /// How many searches the test had started before.
    ordinal: u64,
    pub(crate) name: Option<String>,
}

impl Caller {
    pub(crate) fn identify(name: Option<String>) -> Caller {
        thread_local!(static STARTED: Cell<u64> = const { Cell::new(0) });
        let test = std::thread::current().name().filter(|name| *name != "main").map(str::to_owned);
        Caller { test, name, ordinal: STARTED.replace(STARTED.get() + 1) }
    }

    pub(crate) fn digest(&self) -> u16 {
        match &self.name {
            Some(name) => Digest::of(name).short(),
            None => Digest::of(self.test.as_deref().unwrap_or_default()).with(self.ordinal).short(),
        }
    }

    /// The test, and which of its searches this is. A doctest or a `main` has no name to keep anything under.
    pub(crate) fn path(&self) -> Option<Vec<String>> {
        let search = self.name.clone().or_else(|| (self.ordinal > 0).then(|| (self.ordinal + 1).to_string()));
        Some(self.test.as_deref()?.split("::").map(str::to_owned).chain(search).collect())
    }

    pub(crate) fn title(&self) -> String {
        let path = self.path().map(|path| path.join("::"));
        path.or_else(|| self.name.clone()).unwrap_or_else(|| "main".into())
    }

    fn command(&self, token: &str) -> String {
        let is_word = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "_:-.".contains(c));
        let Some(test) = self.test.as_deref().filter(is_word) else {
            return format!("set WINDDOWN_REPLAY={token} and run the same command again");
        };
        format!("WINDDOWN_REPLAY={token} {}", test_command(test))
    }
}

/// The command that runs this test of the package whose tests are running.
#[doc(hidden)]
pub fn test_command(test: &str) -> String {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let in_workspace = Path::new(&folder).ancestors().skip(1).any(|parent| parent.join("Cargo.toml").exists());
    let package = std::env::var("CARGO_PKG_NAME").ok().filter(|_| in_workspace);
    format!("cargo test {}{test}", package.map(|name| format!("-p {name} ")).unwrap_or_default())
}

impl Verdict {
    /// Gives the outcome, with the command that replays a failure of `caller`.
    pub(crate) fn sign(self, caller: &Caller) -> Outcome {
        let Finding { mut failure, story } = match self {
            Verdict::Clean(covered) => return Outcome::Passed(covered.into_summary()),
            Verdict::Failed(finding) => *finding,
        };
        if let Some(script) = failure.script.clone() {
            let token = Token { script, test: caller.digest(), story: story.short() }.to_string();
            failure.replay = Some(caller.command(&token));
            failure.token = Some(token);
        }
        failure.into()
    }
}
