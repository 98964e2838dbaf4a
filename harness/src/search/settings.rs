//! A search's settings.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use super::listed::Listed;
use super::replay::Caller;
use super::{Census, Overrides};
use crate::checks::Expectation;
use crate::digest::Digest;
use crate::rule::{Rule, Violation};
use crate::script::Script;
use crate::script::token::Token;

const MOST_THREADS: usize = 256;

#[derive(Clone, Debug, Default)]
pub(crate) enum Mode {
    #[default]
    Explore,
    Exhaustive(u32),
    Listed(Listed),
    #[cfg(feature = "proptest")]
    Nudged(Vec<super::nudges::Nudge>),
    Replay(Script),
    Token(Token),
    Survey,
}

impl Mode {
    /// Whether it plans runs from the names of earlier ones, and can begin again.
    pub(crate) fn restarts(&self) -> bool {
        !matches!(self, Mode::Listed(_) | Mode::Replay(_) | Mode::Token(_) | Mode::Survey)
    }

    /// Whether it looks for a failure among many orderings.
    pub(crate) fn searches(&self) -> bool {
        matches!(self, Mode::Explore | Mode::Exhaustive(_) | Mode::Listed(_))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) mode: Mode,
    pub(crate) script: Script,
    pub(crate) runs: Option<u64>,
    pub(crate) seed: u64,
    pub(crate) real_time: bool,
    pub(crate) threads: usize,
    pub(crate) shard: Shard,
    pub(crate) blocked_after: Duration,
    pub(crate) expectations: Vec<Expectation>,
    pub(crate) census: Option<Census>,
    pub(crate) finds_nearest_pass: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            mode: Mode::Explore,
            script: Script::new(),
            runs: None,
            seed: 0,
            real_time: false,
            threads: 1,
            shard: Shard::WHOLE,
            blocked_after: Duration::from_secs(30),
            expectations: Vec::new(),
            census: None,
            finds_nearest_pass: false,
        }
    }
}

impl Settings {
    /// Applies the overrides, and refuses what cannot work.
    pub(crate) fn resolve(mut self, caller: &Caller, overrides: &Overrides) -> Result<Settings, Violation> {
        let misuse = |message: String| Violation::new(Rule::MISUSE, message);
        if cfg!(loom) {
            return Err(misuse(crate::runtime::NO_RUNS_UNDER_LOOM.into()));
        }
        if tokio::runtime::Handle::try_current().is_ok() {
            return Err(misuse("a search was started inside a tokio runtime".into()).detail(
                "Each run builds a runtime of its own. Use `#[winddown::test]` in place of `#[tokio::test]`, or call \
                 `winddown::check` from a plain `#[test] fn`.",
            ));
        }
        crate::runtime::assumptions::check()?;
        self.seed = overrides.seed.unwrap_or(self.seed);
        self.runs = overrides.runs.or(self.runs);
        self.threads = overrides.threads.unwrap_or(self.threads);
        self.shard = overrides.shard.unwrap_or(self.shard);
        match &overrides.token {
            Some(token) if token.test == caller.digest() => self.mode = Mode::Token(token.clone()),
            Some(_) if caller.name.is_none() => eprintln!(
                "winddown: WINDDOWN_REPLAY belongs to another test, or this one was renamed; searching as usual"
            ),
            _ => {}
        }
        if self.runs == Some(0) {
            return Err(misuse("a search needs at least 1 run".into()));
        }
        if !(1..=MOST_THREADS).contains(&self.threads) {
            return Err(misuse(format!("a search takes 1 to {MOST_THREADS} threads, not {}", self.threads)));
        }
        if !matches!(self.mode, Mode::Explore | Mode::Listed(_)) {
            (self.threads, self.shard) = (1, Shard::WHOLE);
        }
        Ok(self)
    }
}

/// One of several equal shares of a search, written `2/4`. Together they make the runs of the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    index: u64,
    count: u64,
}

impl Shard {
    /// Every run.
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// Whether the run or other piece of work of this number, from 0, falls to this shard.
    #[doc(hidden)]
    pub fn owns(self, run: u64) -> bool {
        run % self.count == self.index
    }

    pub(crate) fn of_thread(thread: usize, threads: usize) -> Shard {
        Shard { index: thread as u64, count: threads as u64 }
    }

    /// If this run of a default search falls to this shard, how many did before it.
    ///
    /// Planned and random runs take turns, so each round of the deal starts at a place of its own.
    pub(crate) fn deal(self, run: u64) -> Option<u64> {
        let round = run / self.count;
        self.owns(run + Digest::EMPTY.with(round).short() as u64).then_some(round)
    }
}

impl FromStr for Shard {
    type Err = ParseShardError;

    fn from_str(text: &str) -> Result<Shard, ParseShardError> {
        let number = |text: &str| text.trim().parse::<u32>().ok().map(u64::from);
        match text.split_once('/').and_then(|(index, count)| Some((number(index)?, number(count)?))) {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Shard { index: index - 1, count }),
            _ => Err(ParseShardError),
        }
    }
}

/// The text is no [`Shard`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParseShardError;

impl fmt::Display for ParseShardError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expected I/N with I from 1 to N, such as 2/4")
    }
}

impl std::error::Error for ParseShardError {}
