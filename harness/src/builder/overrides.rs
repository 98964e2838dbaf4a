//! What the environment or a command line sets, over the settings of each search.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use crate::model::Token;
use crate::search::Shard;

const VARIABLES: [&str; 7] = [
    "WINDDOWN_REPLAY",
    "WINDDOWN_SEED",
    "WINDDOWN_RUNS",
    "WINDDOWN_SHARD",
    "WINDDOWN_THREADS",
    "WINDDOWN_FAILURES",
    "WINDDOWN_HTML",
];

/// The `WINDDOWN_` variables as a value, for a runner that has flags for them too.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// `WINDDOWN_SEED`.
    pub seed: Option<u64>,
    /// `WINDDOWN_RUNS`.
    pub runs: Option<u64>,
    /// `WINDDOWN_SHARD`.
    pub shard: Option<Shard>,
    /// `WINDDOWN_THREADS`.
    pub threads: Option<usize>,
    /// `WINDDOWN_FAILURES`.
    pub failures: Option<Failures>,
    /// `WINDDOWN_HTML`.
    pub html: Option<PathBuf>,
    pub(crate) token: Option<Token>,
}

/// Where failures are saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failures {
    /// None is saved, and none is read. Written `off`.
    Off,
    /// Under this folder.
    In(PathBuf),
}

impl From<OsString> for Failures {
    fn from(text: OsString) -> Failures {
        if text == "off" { Failures::Off } else { Failures::In(text.into()) }
    }
}

impl Overrides {
    /// Reads the environment. A bad value is an error, and so is a name that is one slip away from ours.
    pub fn from_env() -> Result<Overrides, String> {
        let mut overrides = Overrides::default();
        for (name, value) in std::env::vars_os() {
            if let Some(name) = name.to_str().filter(|_| !value.is_empty()) {
                overrides.set(name, &value).map_err(|cause| format!("{name}={}: {cause}", value.display()))?;
            }
        }
        Ok(overrides)
    }

    /// Whether `WINDDOWN_REPLAY` asks for one ordering.
    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    fn set(&mut self, name: &str, raw: &OsString) -> Result<(), String> {
        fn number<T: FromStr<Err: Display>>(value: &str) -> Result<Option<T>, String> {
            value.parse().map(Some).map_err(|error| format!("expected a whole number ({error})"))
        }
        let value = raw.to_string_lossy();
        let value = value.trim();
        match name {
            "WINDDOWN_SEED" => self.seed = number(value)?,
            "WINDDOWN_RUNS" => self.runs = number(value)?,
            "WINDDOWN_THREADS" => self.threads = number(value)?,
            "WINDDOWN_SHARD" => self.shard = Some(Shard::from_str(value).map_err(|error| error.to_string())?),
            "WINDDOWN_FAILURES" => self.failures = Some(raw.clone().into()),
            "WINDDOWN_HTML" => self.html = Some(raw.into()),
            "WINDDOWN_REPLAY" => {
                let damaged = |_| "the token is damaged. Copy the whole `replay:` line of the report again";
                self.token = Some(value.parse().map_err(damaged)?);
            }
            _ => {
                // Any other name is the user's own.
                let name = name.to_ascii_uppercase();
                let is_near = |known: &&str| name.starts_with("WI") && strsim::osa_distance(known, &name) <= 1;
                if let Some(known) = VARIABLES.into_iter().find(is_near) {
                    return Err(format!("no such variable. Did you mean {known}?"));
                }
            }
        }
        Ok(())
    }
}
