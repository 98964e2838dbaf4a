//! The program's environment: winddown's own, with some variables changed.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// `None` removes the variable.
    changes: BTreeMap<OsString, Option<OsString>>,
}

impl Environment {
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.changes.insert(name.into(), Some(value.as_ref().into()));
    }

    pub fn put_first_on_path(&mut self, folder: &Path) -> io::Result<()> {
        let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        let folders = [folder.to_owned()].into_iter().chain(env::split_paths(&path));
        self.set("PATH", env::join_paths(folders).map_err(io::Error::other)?);
        Ok(())
    }

    pub fn remove(&mut self, name: OsString) {
        self.changes.insert(name, None);
    }

    pub fn apply(&self, command: &mut Command) {
        for (name, value) in &self.changes {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}
