//! The program's environment: winddown's own, with some variables changed.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

#[derive(Clone, Debug)]
pub struct Environment(pub BTreeMap<OsString, OsString>);

impl Environment {
    pub fn inherited() -> Environment {
        Environment(std::env::vars_os().collect())
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.0.insert(name.into(), value.as_ref().into());
    }
}
