//! Builds the peers' binaries and runs them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use crate::interfaces;
use crate::options::Profile;

const MADSIM: &str = "peer-madsim";

pub fn bench_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// madsim's `--cfg` changes every crate, so it has a target folder of its own.
fn target_folder(madsim: bool) -> PathBuf {
    bench_folder().join(if madsim { "target/madsim" } else { "target" })
}

/// Builds the others together, so that they all run on one and the same tokio.
pub fn build(profile: Profile, binaries: &[&str]) -> Result<()> {
    for madsim in [false, true] {
        if !binaries.iter().any(|&binary| (binary == MADSIM) == madsim) {
            continue;
        }
        let mut cargo = cargo_in(bench_folder(), &target_folder(madsim));
        cargo.args(["build", "--profile", &profile.to_string()]);
        if madsim {
            cargo.args(["--package", MADSIM]).env("RUSTFLAGS", "--cfg madsim");
        } else {
            cargo.args([
                "--workspace",
                "--exclude",
                MADSIM,
                "--exclude",
                "bench-runner",
                "--exclude",
                interfaces::PACKAGE,
            ]);
        }
        ensure!(cargo.status()?.success(), "the {profile} build failed");
    }
    Ok(())
}

pub fn cargo_in(folder: &Path, target: &Path) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", target);
    cargo
}

/// Runs a binary, and decodes the JSON that it prints.
pub fn run<T: DeserializeOwned>(binary: &str, profile: Profile, argument: &str) -> Result<T> {
    let folder = match profile {
        Profile::Dev => "debug",
        Profile::Release => "release",
    };
    json_of(Command::new(target_folder(binary == MADSIM).join(folder).join(binary)).arg(argument))
}

pub fn json_of<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    let printed = stdout_of(command.env_remove("RUST_BACKTRACE"))?;
    serde_json::from_str(&printed).with_context(|| format!("{command:?} printed: {printed}"))
}

pub fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("could not start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} ended with {}:\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}
