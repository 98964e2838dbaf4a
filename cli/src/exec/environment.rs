//! The program's environment: winddown's own, with some variables changed.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::Command;

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// In order. `None` removes the variable.
    changes: Vec<(OsString, Option<OsString>)>,
}

impl Environment {
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.changes.push((name.into(), Some(value.as_ref().into())));
    }

    pub fn put_first_on_path(&mut self, folder: &Path) -> io::Result<()> {
        let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        let folders = [folder.to_owned()].into_iter().chain(env::split_paths(&path));
        self.set("PATH", env::join_paths(folders).map_err(io::Error::other)?);
        Ok(())
    }

    /// Points every AWS SDK at `endpoint`, and hides the user's own settings, those in files too.
    pub fn replace_aws(&mut self, endpoint: &str) {
        let is_aws =
            |name: &OsString| ["AWS_", "AMAZON_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
        self.changes.extend(env::vars_os().map(|(name, _)| name).filter(is_aws).map(|name| (name, None)));
        for (name, value) in [
            ("AWS_ENDPOINT_URL", endpoint),
            ("AWS_REGION", "us-east-1"),
            ("AWS_DEFAULT_REGION", "us-east-1"),
            ("AWS_ACCESS_KEY_ID", "winddown"),
            ("AWS_SECRET_ACCESS_KEY", "winddown"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
            ("BOTO_CONFIG", "/dev/null"),
        ] {
            self.set(name, value);
        }
        // A proxy cannot reach this machine's loopback.
        let mut direct = OsString::from("127.0.0.1");
        if let Some(hosts) = env::var_os("no_proxy").or_else(|| env::var_os("NO_PROXY")) {
            direct.push(",");
            direct.push(hosts);
        }
        self.set("no_proxy", &direct);
        self.set("NO_PROXY", &direct);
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
