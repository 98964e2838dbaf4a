//! Sharing the runs of a search among processes and threads.

use std::fmt;
use std::str::FromStr;

use crate::model::Digest;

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
