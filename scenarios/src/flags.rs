//! The flags of libtest. `cargo test` hands the same ones to every target, so this one must take them all.

use std::num::NonZeroUsize;
use std::path::Path;

use clap::{Parser, ValueEnum};
use libtest_mimic::{Arguments, ColorSetting, FormatSetting};
use winddown_harness::internal::is_scenario_name;

#[derive(Parser)]
#[command(about = "Runs scenario files as tests, and takes the flags of any other test target")]
pub(crate) struct Flags {
    /// Run only the files whose test names hold one of these
    filters: Vec<String>,
    /// Match whole names
    #[arg(long)]
    exact: bool,
    /// Leave out the files whose test names hold this
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// List the tests
    #[arg(long)]
    list: bool,
    /// Start no file after the first failure
    #[arg(long)]
    pub(crate) fail_fast: bool,
    /// Print the report of each subject that fared as expected too
    #[arg(long, visible_aliases = ["nocapture", "show-output"], overrides_with = "no_capture")]
    no_capture: bool,
    /// Run this many files at once
    #[arg(long, value_name = "N")]
    test_threads: Option<NonZeroUsize>,
    /// Print a character for each test
    #[arg(long, short)]
    quiet: bool,
    #[arg(long)]
    format: Option<Format>,
    #[arg(long)]
    color: Option<ColorSetting>,
    /// Print to this file
    #[arg(long, value_name = "FILE", value_parser = log_file)]
    logfile: Option<String>,
    #[arg(long, hide = true)]
    ignored: bool,
    #[arg(long, hide = true)]
    test: bool,
    #[arg(long, hide = true)]
    bench: bool,
    /// No file is ignored or should panic, and no verdict depends on the order or the speed.
    #[arg(long = "include-ignored", hide = true, overrides_with = "_switches", aliases = [
        "exclude-should-panic", "force-run-in-process", "report-time", "ensure-time", "shuffle",
    ])]
    _switches: bool,
    #[arg(short = 'Z', long = "shuffle-seed", hide = true)]
    _options: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Pretty,
    Terse,
    Json,
    #[value(hide = true)]
    Junit,
}

fn log_file(path: &str) -> Result<String, &'static str> {
    let is_free = !is_scenario_name(Path::new(path));
    is_free.then(|| path.to_owned()).ok_or("that is the name of a scenario file")
}

impl Flags {
    pub(crate) fn is_verbose(&self) -> bool {
        self.no_capture || std::env::var_os("RUST_TEST_NOCAPTURE").is_some_and(|value| value != "0")
    }

    /// The same for libtest-mimic, which takes one filter only. So it is told which of `names` to skip instead.
    pub(crate) fn arguments<'a>(&self, names: impl Iterator<Item = &'a str>) -> Arguments {
        let matches = |name: &str, filter: &String| if self.exact { name == filter } else { name.contains(&**filter) };
        let any = |filters: &[String], name: &str| filters.iter().any(|filter| matches(name, filter));
        let is_left_out = |name: &&str| !any(&self.filters, name) || any(&self.skip, name);
        let (exact, filter, skip) = match self.filters.len() {
            0 | 1 => (self.exact, self.filters.first().cloned(), self.skip.clone()),
            _ => (true, None, names.filter(is_left_out).map(str::to_owned).collect()),
        };
        let format = match self.format {
            None if self.quiet => FormatSetting::Terse,
            None | Some(Format::Pretty) => FormatSetting::Pretty,
            Some(Format::Terse) => FormatSetting::Terse,
            Some(Format::Json) => FormatSetting::Json,
            Some(Format::Junit) => {
                eprintln!("note: scenario files are listed as text. nextest and `winddown run` write JUnit XML");
                FormatSetting::Pretty
            }
        };
        let threads = self.test_threads.or_else(|| std::env::var("RUST_TEST_THREADS").ok()?.parse().ok());
        Arguments {
            exact,
            filter,
            skip,
            format: Some(format),
            list: self.list,
            ignored: self.ignored,
            bench: self.bench && !self.test,
            test_threads: threads.map(NonZeroUsize::get),
            color: self.color,
            logfile: self.logfile.clone(),
            ..Arguments::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use libtest_mimic::Trial;

    use super::*;

    fn selected(args: &str) -> String {
        let flags = Flags::try_parse_from(["test"].into_iter().chain(args.split(' '))).unwrap();
        let names = ["a", "ab", "b", "c"];
        let arguments = flags.arguments(names.into_iter());
        let kept = names.into_iter().filter(|name| !arguments.is_filtered_out(&Trial::test(*name, || Ok(()))));
        kept.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn every_flag_of_libtest_is_taken() {
        for args in [
            "--no-capture --nocapture --show-output",
            "-q --format terse --color never --test-threads=2",
            "-Z unstable-options --report-time --ensure-time --shuffle --shuffle-seed 7 --format json",
            "--include-ignored --force-run-in-process --exclude-should-panic --fail-fast --test --bench --list",
        ] {
            assert_eq!(selected(args), "a ab b c");
        }
    }

    #[test]
    fn zero_threads_are_refused_as_in_libtest() {
        assert!(Flags::try_parse_from(["test", "--test-threads=0"]).is_err());
    }

    #[test]
    fn filters_select_as_in_libtest() {
        let selections = ["a", "a c", "a c --exact", "a c --skip b", "a --exact"].map(selected);
        assert_eq!(selections, ["a ab", "a ab c", "a c", "a c", "a"]);
    }
}
