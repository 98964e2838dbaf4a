//! `winddown reproduce`: the catalogue's bugs, caught in their buggy twins and absent from the fixed ones.

use std::io::{self, Write};

use serde::Serialize;
use winddown_harness::fake::nearest;
use winddown_harness::internal::{Overrides, SearchExt};
use winddown_harness::{Outcome, Rule, Search};
use winddown_scenarios::catalogue::{self, Entry, Twin};
use winddown_scenarios::internal::set_replay;

use crate::status::{Ended, Status};

/// Catches the bugs of the built-in catalogue, and passes their fixed twins
#[derive(clap::Args)]
pub struct Args {
    /// Tell the story of this entry only
    name: Option<String>,
    /// Print an array with one object per entry
    #[arg(long)]
    json: bool,
    /// Make this many runs of each twin
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// Seed the random orders [default: 0]
    #[arg(long)]
    seed: Option<u64>,
}

#[derive(Serialize)]
struct Reproduction {
    name: &'static str,
    bug: &'static str,
    /// Every buggy twin broke the rule that it is meant to.
    caught: bool,
    /// The most that a buggy twin needed.
    runs_to_failure: Option<u64>,
    fixed_passes: bool,
    /// The fewest that a fixed twin passed.
    fixed_runs: u64,
    twins: Vec<TwinOutcome>,
}

#[derive(Serialize)]
struct TwinOutcome {
    name: &'static str,
    must_break: Option<Rule>,
    as_expected: bool,
    outcome: Outcome,
}

pub fn run(args: &Args) -> Ended {
    let entries = match &args.name {
        Some(name) => vec![catalogue::find(name).ok_or_else(|| unknown(name))?],
        None => catalogue::entries().collect(),
    };
    let mut overrides = Overrides::from_env()?;
    (overrides.seed, overrides.runs) = (args.seed.or(overrides.seed), args.runs.or(overrides.runs));
    let (mut out, mut results) = (io::stdout(), Vec::new());
    for entry in entries {
        let result = reproduce(entry, &overrides)?;
        match (args.json, &args.name) {
            (true, _) => {}
            (false, Some(_)) => write_stories(&mut out, &result)?,
            (false, None) => write_line(&mut out, &result)?,
        }
        results.push(result);
    }
    if args.json {
        crate::json::write(&mut out, &results)?;
    }
    Ok(Status::of(results.iter().all(|result| result.caught && result.fixed_passes)))
}

fn unknown(name: &str) -> String {
    match nearest(name, catalogue::entries().map(|entry| entry.name)) {
        Some(known) => format!("the catalogue has no entry {name:?}. Did you mean `{known}`?"),
        None => format!("the catalogue has no entry {name:?}. `winddown reproduce` lists them all"),
    }
}

fn reproduce(entry: &Entry, overrides: &Overrides) -> Result<Reproduction, String> {
    let twins = entry.twins.iter().map(|twin| search(entry, twin, overrides)).collect::<Result<Vec<_>, _>>()?;
    let (buggy, fixed): (Vec<_>, Vec<_>) = twins.iter().partition(|twin| twin.must_break.is_some());
    let passed_runs = |twin: &&TwinOutcome| match &twin.outcome {
        Outcome::Passed(summary) => summary.runs,
        Outcome::Failed(_) => 0,
    };
    Ok(Reproduction {
        name: entry.name,
        bug: entry.bug,
        caught: buggy.iter().all(|twin| twin.as_expected),
        runs_to_failure: buggy.iter().filter_map(|twin| Some(twin.outcome.failure()?.runs)).max(),
        fixed_passes: fixed.iter().all(|twin| twin.as_expected),
        fixed_runs: fixed.iter().map(passed_runs).min().unwrap_or(0),
        twins,
    })
}

fn search(entry: &Entry, twin: &Twin, overrides: &Overrides) -> Result<TwinOutcome, String> {
    let search = Search::new().overrides(overrides.clone()).name(format!("{}/{}", entry.name, twin.name));
    let mut outcome = twin.run(search);
    if let Some(misuse) = outcome.failure().filter(|failure| failure.rule == Rule::MISUSE) {
        return Err(misuse.message.clone());
    }
    set_replay(&mut outcome, &format!("winddown reproduce {}", entry.name));
    Ok(TwinOutcome { name: twin.name, must_break: twin.breaks, as_expected: twin.expects(&outcome), outcome })
}

fn write_line(out: &mut impl Write, result: &Reproduction) -> io::Result<()> {
    let first = result.twins.iter().find_map(|twin| twin.must_break.and(twin.outcome.failure()));
    let buggy = match (first, result.runs_to_failure) {
        (Some(failure), Some(runs)) if result.caught => format!("caught in run {runs}: {}", failure.rule),
        (Some(failure), _) => format!("NOT CAUGHT AS EXPECTED: {}", failure.rule),
        (None, _) => "MISSED".into(),
    };
    let fixed =
        if result.fixed_passes { format!("fixed passes {} runs", result.fixed_runs) } else { "FIXED FAILS".into() };
    writeln!(out, "{:24} {fixed:23} {buggy}", result.name)
}

fn write_stories(out: &mut impl Write, result: &Reproduction) -> io::Result<()> {
    writeln!(out, "{}: {}", result.name, result.bug)?;
    result.twins.iter().try_for_each(|twin| {
        let surprise = if twin.as_expected { "" } else { " (NOT AS EXPECTED)" };
        writeln!(out, "\n== {}{surprise} ==\n{}", twin.name, twin.outcome)
    })
}
