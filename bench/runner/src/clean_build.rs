use std::time::Instant;

use anyhow::Result;

use crate::binaries::{bench_folder, cargo_in, stdout_of};

/// How long one of the crates in `first-test/` takes to build from nothing.
pub fn seconds(package: &str) -> Result<f64> {
    let target = tempfile::tempdir_in(bench_folder().join("target"))?;
    let mut cargo = cargo_in(bench_folder(), target.path());
    // Full debug information, as in a user's own dev profile.
    cargo.args(["test", "--no-run", "--offline", "--config", "profile.dev.debug=true", "--package", package]);
    // As for a dependency from a registry or from git. Only one given by its path pays for an incremental cache.
    cargo.args(["--config", r#"profile.dev.package."*".incremental=false"#]);
    let began = Instant::now();
    stdout_of(&mut cargo)?;
    Ok(began.elapsed().as_secs_f64())
}
