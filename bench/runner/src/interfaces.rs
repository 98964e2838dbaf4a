//! Each of winddown's interfaces, on a small and a large input.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use bench_protocol::interfaces::{Case, Timing};
use strum::VariantArray;

use crate::binaries::{bench_folder, cargo_in, json_of};
use crate::markdown::{NOT_MEASURED, count, figure, millis, row, table};

pub const PACKAGE: &str = "bench-interfaces";

/// The interface, what is counted, and the two sizes.
fn inputs(case: Case) -> (&'static str, &'static str, [u64; 2]) {
    match case {
        Case::Plain => ("Rust, plain", "jobs", [20, 200]),
        Case::Hooked => ("Rust, hooked", "jobs", [20, 200]),
        Case::DropIn => ("Rust, drop-in", "jobs", [20, 200]),
        Case::SdkMessages => ("AWS SDK", "messages", [2, 20]),
        Case::SdkBody => ("AWS SDK", "kB in a message", [1, 100]),
        Case::HttpClients => ("HTTP", "clients", [3, 30]),
        Case::HttpBody => ("HTTP", "kB in a body", [10, 1_000]),
        Case::Files => ("Scenario files", "files", [4, 40]),
        Case::FileMessages => ("Scenario files", "messages in a file", [100, 10_000]),
        Case::FileSteps => ("Scenario files", "steps in a file", [100, 10_000]),
        Case::PageEvents => ("HTML report", "events in a failure", [100, 10_000]),
        Case::PageTests => ("HTML report", "failing tests", [10, 1_000]),
        Case::ExecLines => ("`exec`", "lines of output", [1_000, 100_000]),
        Case::ExecMessages => ("`exec`", "messages", [2, 20]),
    }
}

/// The hooked level's `--cfg` changes every crate, so it has a target folder of its own.
fn target_folder(hooked: bool) -> PathBuf {
    bench_folder().join(if hooked { "target/hooked" } else { "target" })
}

pub fn build() -> Result<()> {
    let build = |folder: &str, hooked, package| {
        let mut cargo = cargo_in(&bench_folder().join(folder), &target_folder(hooked));
        cargo.args(["build", "--package", package]);
        cargo
    };
    let built = build(".", false, PACKAGE).args(["--features", "full"]).status()?.success()
        && build(".", true, PACKAGE).env("RUSTFLAGS", "--cfg tokio_unstable").status()?.success()
        && build("..", false, "winddown-cli").status()?.success();
    ensure!(built, "the build of the interfaces failed");
    Ok(())
}

pub fn measure() -> Result<String> {
    let header = ["Small and large input", "Time, ms", "Runs", "Growth", "Baseline, ms", "Over the baseline"];
    let rows = Case::VARIANTS.iter().map(|&case| measure_one(case)).collect::<Result<Vec<_>>>()?;
    let caption = "Small / large. Where there are runs, the growth and the baseline are those of one run.";
    Ok(table("Each interface, dev", caption, row("Interface", header), rows))
}

fn measure_one(case: Case) -> Result<Vec<String>> {
    eprintln!("measuring {case}");
    let time = |size: u64| {
        let mut command = Command::new(target_folder(case == Case::Hooked).join("debug").join(PACKAGE));
        json_of(command.args([case.to_string(), size.to_string()]).env("AWS_EC2_METADATA_DISABLED", "true"))
    };
    let [small, large] = inputs(case).2;
    Ok(cells(case, [time(small)?, time(large)?]))
}

fn cells(case: Case, timings: [Timing; 2]) -> Vec<String> {
    let (interface, unit, [small, large]) = inputs(case);
    let both = |cell: &dyn Fn(&Timing) -> Option<String>| {
        let cells: Option<Vec<String>> = timings.iter().map(cell).collect();
        cells.map_or(NOT_MEASURED.into(), |cells| cells.join(" / "))
    };
    let each = |timing: &Timing| timing.time.as_secs_f64() / timing.runs.unwrap_or(1) as f64;
    let cells = [
        format!("{} / {} {unit}", count(small), count(large)),
        both(&|timing| Some(millis(timing.time))),
        both(&|timing| timing.runs.map(count)),
        format!("{}x for {}x", figure(each(&timings[1]) / each(&timings[0])), large / small),
        both(&|timing| timing.baseline.map(millis)),
        both(&|timing| Some(format!("{}x", figure(each(timing) / timing.baseline?.as_secs_f64())))),
    ];
    row(interface, cells)
}

#[test]
fn growth_and_overhead_are_those_of_one_run() {
    let ms = std::time::Duration::from_millis;
    let timing = |time, runs| Timing { time: ms(time), runs: Some(runs), baseline: Some(ms(5)) };
    assert_eq!(
        cells(Case::Plain, [timing(100, 10), timing(400, 5)])[2..],
        ["100 / 400", "10 / 5", "8.0x for 10x", "5.0 / 5.0", "2.0x / 16x"]
    );
}
