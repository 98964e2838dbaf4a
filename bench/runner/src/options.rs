use std::time::Duration;

use bench_protocol::{Setup, Subject};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, ValueEnum};
use strum::{Display, VariantArray};

/// Builds winddown and its peers, runs the same subjects on each, and prints Markdown tables.
#[derive(Parser)]
#[command(name = "bench/run", bin_name = "bench/run")]
pub struct Options {
    /// Only these set-ups
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Setup>(), default_values_t = Setup::VARIANTS.to_vec(), hide_default_value = true)]
    pub peers: Vec<Setup>,
    /// Only these subjects
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Subject>(), default_values_t = Subject::VARIANTS.to_vec(), hide_default_value = true)]
    pub subjects: Vec<Subject>,
    /// Only this profile
    #[arg(long = "profile", value_name = "PROFILE", value_delimiter = ',', default_value = "dev,release")]
    pub profiles: Vec<Profile>,
    /// Only these measurements
    #[arg(long, value_delimiter = ',', default_value = "fixed,buggy,shrink,threads,scaling,build,interfaces")]
    pub parts: Vec<Part>,
    /// Searches for each bug
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    pub seeds: u64,
    /// When a peer's search for a bug gives up
    #[arg(long, default_value = "10s", value_parser = humantime::parse_duration)]
    pub cap: Duration,
    /// A set-up that has spent this long on one bug skips its remaining seeds
    #[arg(long, default_value = "150s", value_parser = humantime::parse_duration)]
    pub allowance: Duration,
    /// Build everything, and measure nothing
    #[arg(long)]
    pub build_only: bool,
    /// Also put the tables into docs/speed.md
    #[arg(long, conflicts_with = "build_only")]
    pub write: bool,
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + Copy + Into<&'static str> + std::str::FromStr<Err = strum::ParseError> + Send + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|&variant| variant.into())).try_map(|name| name.parse::<T>())
}

#[derive(Clone, Copy, PartialEq, Display, ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Profile {
    Dev,
    Release,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Runs per second and false alarms, on the fixed twins
    Fixed,
    /// Time and runs to catch each bug
    Buggy,
    /// winddown's time from a failing run to its report
    Shrink,
    /// winddown on two threads
    Threads,
    /// winddown on ten times the input
    Scaling,
    /// A clean build of a first test, beside tokio alone
    Build,
    /// Each of winddown's interfaces, on a small and a large input
    Interfaces,
}
