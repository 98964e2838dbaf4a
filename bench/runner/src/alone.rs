//! The targets that need no peer.

use std::time::Duration;

use anyhow::{Context, Result};
use bench_protocol::alone::{Footprint, Input, Question, Shrinking, Threads};

use crate::markdown::{figure, millis, row, table, verdict};
use crate::options::{Options, Part, Profile};
use crate::{binaries, clean_build};

type Row = Vec<String>;

pub fn targets(options: &Options) -> Result<String> {
    let wanted = |part, profile| options.parts.contains(&part) && options.profiles.contains(&profile);
    let mut rows = Vec::new();
    if wanted(Part::Shrink, Profile::Dev) {
        rows.push(shrinking()?);
    }
    for &profile in options.profiles.iter().filter(|&&profile| wanted(Part::Threads, profile)) {
        rows.push(threads(profile)?);
    }
    if wanted(Part::Scaling, Profile::Release) {
        for input in [Input::Messages, Input::Tasks, Input::Events] {
            rows.push(scaling(input)?);
        }
    }
    if wanted(Part::Build, Profile::Dev) {
        rows.push(build()?);
    }
    if rows.is_empty() {
        return Ok(String::new());
    }
    Ok(table("Targets for winddown alone", "With its own fakes, at the plain level.", row("Target", ["Result"]), rows))
}

fn shrinking() -> Result<Row> {
    eprintln!("measuring shrinking");
    let bugs: Vec<Shrinking> = binaries::run("winddown-alone", Profile::Dev, &Question::Shrinking.to_string())?;
    let Shrinking { bug, time } = bugs.into_iter().max_by_key(|bug| bug.time).context("winddown caught no bug")?;
    let result = verdict(time < Duration::from_millis(100), format!("{} ms at most, for {bug}", millis(time)));
    Ok(row("Shrinking and reporting: under 100 ms in dev", [result]))
}

fn threads(profile: Profile) -> Result<Row> {
    eprintln!("measuring two threads in {profile}");
    let Threads { speed_up, ceiling, same_output } =
        binaries::run("winddown-alone", profile, &Question::Threads.to_string())?;
    let output = if same_output { "the same output" } else { "different output" };
    let result = verdict(
        speed_up >= 1.8 && same_output,
        format!("{speed_up:.2}x, {output}; two separate searches get {ceiling:.2}x"),
    );
    Ok(row(format!("Two threads, {profile}: 1.8x, with the same verdict and report"), [result]))
}

fn scaling(input: Input) -> Result<Row> {
    eprintln!("measuring ten times the {input}");
    let [small, large]: [Footprint; 2] = binaries::run("winddown-scaling", Profile::Release, &input.to_string())?;
    let time = large.time_per_run.div_duration_f64(small.time_per_run);
    let memory = large.peak_bytes as f64 / small.peak_bytes as f64;
    let kinds = small.kinds_of_moment.len();
    let reached = small.kinds_of_moment.iter().filter(|kind| large.kinds_of_moment.contains(kind)).count();
    let measured = format!(
        "{time:.1}x the time ({} ms), {memory:.1}x the memory ({} MB), {reached} of {kinds} kinds",
        millis(large.time_per_run),
        figure(large.peak_bytes as f64 / 1e6),
    );
    let result = verdict(time <= 12.0 && memory <= 12.0 && kinds > 0 && reached == kinds, measured);
    Ok(row(format!("10x the {input}: at most 12x the time and memory per run, and every kind of moment"), [result]))
}

fn build() -> Result<Row> {
    eprintln!("measuring clean builds");
    let (tokio, ours) = (clean_build::seconds("tokio-alone")?, clean_build::seconds("with-winddown")?);
    let result = verdict(ours <= tokio * 1.5, format!("{:.2}x, {ours:.1} s against {tokio:.1} s", ours / tokio));
    Ok(row("Clean dev build of a first test: at most 1.5x tokio alone", [result]))
}
