#![no_main]

use std::path::Path;

use clap::{Args, Command, FromArgMatches};
use winddown_exec::{Subject, table_text};
use winddown_harness::internal::Scenario;

libfuzzer_sys::fuzz_target!(|input: (Vec<(u8, &str)>, Vec<&str>)| {
    let command = Subject::augment_args(Command::new("exec").no_binary_name(true));
    let flags: Vec<_> = command.get_arguments().filter(|flag| flag.get_long().is_some()).collect();
    let given = input.0.iter().map(|(pick, value)| match flags[usize::from(*pick) % flags.len()] {
        flag if flag.get_action().takes_values() => format!("--{}={value}", flag.get_long().unwrap()),
        flag => format!("--{}", flag.get_long().unwrap()),
    });
    let words: Vec<String> = given.chain(["--", "program"].iter().chain(&input.1).map(ToString::to_string)).collect();
    let Ok(matches) = command.try_get_matches_from(words) else { return };

    let text = format!("version = 1\n{}", table_text(&matches));
    let file = Scenario::parse(Path::new("fuzz.toml"), &text).unwrap_or_else(|error| panic!("{error}"));
    let read_back = format!("{:?}", Subject::from_table(file.get("exec").unwrap()).unwrap());
    assert_eq!(read_back, format!("{:?}", Subject::from_arg_matches(&matches).unwrap()), "{text}");
});
