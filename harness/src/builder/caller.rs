//! The test that started a search, and the command that replays its failure.

use std::cell::Cell;
use std::path::Path;

use crate::model::{Digest, Token};
use crate::report::Failure;
use crate::search::Counterexample;

/// The test that started a search.
pub(super) struct Caller {
    /// The test runner names each test's thread after it.
    test: Option<String>,
    /// How many searches the test had started before.
    ordinal: u64,
    pub(super) name: Option<String>,
}

impl Caller {
    pub(super) fn identify(name: Option<String>) -> Caller {
        thread_local!(static STARTED: Cell<u64> = const { Cell::new(0) });
        let test = std::thread::current().name().filter(|name| *name != "main").map(str::to_owned);
        Caller { test, name, ordinal: STARTED.replace(STARTED.get() + 1) }
    }

    pub(super) fn digest(&self) -> u16 {
        match &self.name {
            Some(name) => Digest::of(name).short(),
            None => Digest::of(self.test.as_deref().unwrap_or_default()).with(self.ordinal).short(),
        }
    }

    /// The test, and which of its searches this is. A doctest or a `main` has no name to keep anything under.
    pub(super) fn path(&self) -> Option<Vec<String>> {
        let search = self.name.clone().or_else(|| (self.ordinal > 0).then(|| (self.ordinal + 1).to_string()));
        Some(self.test.as_deref()?.split("::").map(str::to_owned).chain(search).collect())
    }

    pub(super) fn title(&self) -> String {
        let path = self.path().map(|path| path.join("::"));
        path.or_else(|| self.name.clone()).unwrap_or_else(|| "main".into())
    }

    /// Adds the token and the command that replay it.
    pub(super) fn add_token(&self, Counterexample { mut failure, fingerprint }: Counterexample) -> Failure {
        if let Some(script) = failure.script.clone() {
            let token = Token { script, test: self.digest(), story: fingerprint.short() }.to_string();
            (failure.replay, failure.token) = (Some(self.command(&token)), Some(token));
        }
        failure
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
pub fn test_command(test: &str) -> String {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let in_workspace = Path::new(&folder).ancestors().skip(1).any(|parent| parent.join("Cargo.toml").exists());
    let package = std::env::var("CARGO_PKG_NAME").ok().filter(|_| in_workspace);
    format!("cargo test {}{test}", package.map(|name| format!("-p {name} ")).unwrap_or_default())
}
