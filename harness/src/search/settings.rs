//! A search's settings.

use std::time::Duration;

use super::proposers::Method;
use super::{KnownNames, Shard};
use crate::model::{Expectation, Script};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// With `None`, the default search.
    pub(crate) method: Option<Method>,
    pub(crate) script: Script,
    pub(crate) expectations: Vec<Expectation>,
    pub(crate) runs: Option<u64>,
    pub(crate) seed: u64,
    pub(crate) threads: usize,
    pub(crate) shard: Shard,
    pub(crate) blocked_after: Duration,
    pub(crate) known_names: Option<KnownNames>,
    pub(crate) finds_nearest_pass: bool,
    pub(crate) without_fast_paths: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            method: None,
            script: Script::new(),
            expectations: Vec::new(),
            runs: None,
            seed: 0,
            threads: 1,
            shard: Shard::WHOLE,
            blocked_after: Duration::from_secs(30),
            known_names: None,
            finds_nearest_pass: false,
            without_fast_paths: false,
        }
    }
}

impl Settings {
    pub(crate) fn method(&self) -> Method {
        self.method.clone().unwrap_or_else(super::proposers::default::method)
    }
}
